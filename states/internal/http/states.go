package http

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"formula/jinja/pyre"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/weburl"
)

func init() {
	states.Register(states.Spec[checkArgs]{
		Name:  "http.query",
		Doc:   "Fails unless a URL gives that status, or that text.",
		Check: checkQuery,
	})
	states.Register(states.Spec[checkArgs]{
		Name: "http.wait_for_successful_query",
		Doc:  "Repeats http.query until it succeeds, for up to wait_for seconds.",
		Check: func(env *states.Env, args *checkArgs) (states.Plan, error) {
			args.waitsForMatch = true
			return checkQuery(env, args)
		},
	})
}

type checkArgs struct {
	Name       string `arg:",required"`
	Match      *string
	MatchType  string `default:"string"`
	Status     any
	StatusType string `default:"string"`
	Waiting
	Query

	waitsForMatch bool // and not only for a reply that is no error
}

// checkQuery predicts without asking the server, since a request may change it.
func checkQuery(env *states.Env, a *checkArgs) (states.Plan, error) {
	switch {
	case a.Match == nil && a.Status == nil:
		return states.Plan{}, errors.New(" Either match text (match) or a status code (status) is required.")
	case a.MatchType != "string" && a.MatchType != "pcre":
		return states.Plan{}, errors.New("match_type must be string or pcre")
	case !slices.Contains([]string{"string", "pcre", "list"}, a.StatusType):
		return states.Plan{}, errors.New("status_type must be string, pcre or list")
	}
	a.Text = true
	predicted, err := a.predict(value.NewDict(), " (TEST MODE)")
	plan := states.Plan{Result: predicted}
	plan.Apply = func(w host.Writer) (states.Result, error) { return a.ask(env, w) }
	if a.TestURL != "" {
		plan.Preview = func() (states.Result, error) {
			reply, _, err := a.send(env, a.TestURL, true)
			if err != nil {
				return states.Result{}, err
			}
			return a.predict(reply, " (TEST MODE, TEST URL WAS: "+weburl.Redact(a.TestURL)+")")
		}
	}
	return plan, err
}

func (a *checkArgs) predict(reply *value.Dict, remark string) (states.Result, error) {
	result, err := a.judge(reply)
	result.Status = states.Pending
	result.Comment += remark
	return result, err
}

func (a *checkArgs) ask(env *states.Env, w host.Writer) (result states.Result, err error) {
	try := func(env *states.Env) bool {
		var reply *value.Dict
		reply, err = a.run(env, w, a.Name, true)
		if err != nil {
			return false
		}
		result, err = a.judge(reply)
		return result.Status == states.Succeeded || !a.waitsForMatch && !reply.Has("error")
	}
	if a.waitsForMatch || value.Truth(a.WaitFor) {
		a.repeat(env, try)
	} else {
		try(env)
	}
	return result, err
}

// judge says what was looked for in a reply, and what of it was found.
func (a *checkArgs) judge(reply *value.Dict) (result states.Result, err error) {
	var findings []string
	report := func(subject string, isFound bool, fault error) {
		err = cmp.Or(err, fault)
		if isFound {
			findings = append(findings, subject+" was found.")
			return
		}
		findings = append(findings, subject+" was not found.")
		result.Status = states.Failed
	}
	text := reply.Text("text")
	if raw, isBytes := reply.Get("text").(value.Bytes); isBytes {
		text = string(raw)
	}
	if a.Match != nil && a.MatchType == "pcre" {
		isFound, fault := matches(*a.Match, text)
		report(`Match pattern "`+*a.Match+`"`, isFound, fault)
	} else if a.Match != nil {
		report(`Match text "`+*a.Match+`"`, reply.Has("text") && strings.Contains(text, *a.Match), nil)
	}
	status := reply.Text("status")
	wanted, isList := value.AsItems(a.Status)
	switch {
	case a.Status == nil:
	case a.StatusType == "pcre":
		isFound, fault := matches(value.Str(a.Status), status)
		report(`Status pattern "`+value.Str(a.Status)+`"`, isFound, fault)
	case !isList:
		report("Status "+value.Str(a.Status), value.Str(a.Status) == status, nil)
	case slices.Contains(value.Strs(wanted), status):
		report("Status "+status, true, nil)
	default:
		findings = append(findings, fmt.Sprintf("Statuses %s were not found.", value.Str(a.Status)))
		result.Status = states.Failed
	}
	if status == "0" { // no server answered, and the reason is worth more than the findings
		findings = append(findings, reply.Text("error"))
	}
	result.Comment = strings.Join(findings, " ")
	result.Extra = value.NewDict("data", reply)
	return result, err
}

func matches(pattern, text string) (bool, error) {
	compiled, err := pyre.Compile(pattern, 0)
	if err != nil {
		return false, err
	}
	match, err := compiled.Search(text)
	return match != nil, err
}
