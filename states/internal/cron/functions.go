package cron

import (
	"slices"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
)

type userCall struct {
	User string `arg:",required"`
}

func (a userCall) owner() string { return a.User }

type jobDetails struct {
	Cmd        string `arg:",required"`
	Commented  bool
	Comment    *string
	Identifier string
}

type setJobCall struct {
	userCall
	Minute, Hour, Daymonth, Month, Dayweek string `arg:",required"`
	jobDetails
}

type setSpecialCall struct {
	userCall
	Special string `arg:",required"`
	jobDetails
}

type removeJobCall struct {
	userCall
	Cmd                                    string `arg:",required"`
	Minute, Hour, Daymonth, Month, Dayweek string
	Identifier                             string
}

type removeSpecialCall struct {
	userCall
	Cmd                 string `arg:",required"`
	Special, Identifier string
}

type variableCall struct {
	userCall
	Name  string `arg:",required"`
	Value string
}

type entryCall struct {
	userCall
	Identifier, Cmd string
}

type writeCall struct {
	userCall
	Path string `arg:",required"`
}

func init() {
	states.RegisterFunction("cron.raw_cron", "Returns a user's crontab as text.", rawTable)
	for _, name := range []string{"cron.list_tab", "cron.ls"} {
		states.RegisterFunction(name, "Returns a user's crontab as data.", listTable)
	}
	states.RegisterFunction("cron.get_entry", "Returns the job of an identifier or a command, or False.", getEntry)
	states.RegisterAction("cron.write_cron_file", "Installs a file as a user's crontab.", installFile)
	registerEdit("cron.set_job", "Adds or corrects a timed job.", setJobCall.edit)
	registerEdit("cron.set_special", "Adds or corrects a job with a schedule such as @daily.", setSpecialCall.edit)
	for _, name := range []string{"cron.rm_job", "cron.rm"} {
		registerEdit(name, "Removes a timed job.", removeJobCall.edit)
	}
	registerEdit("cron.rm_special", "Removes a job with a schedule such as @daily.", removeSpecialCall.edit)
	registerEdit("cron.set_env", "Sets a variable.", variableCall.set)
	registerEdit("cron.rm_env", "Removes a variable.", variableCall.remove)
}

func rawTable(env *states.Env, a *userCall) (any, error) { return readCrontab(env, a.User) }

func installFile(env *states.Env, w host.Writer, a *writeCall) (any, error) {
	content, err := w.ReadFile(a.Path)
	return err == nil && writeCrontab(env, w, a.User, string(content)) == nil, nil
}

func (a setJobCall) edit(t *table) (outcome, error) {
	return t.setJob(a.job(a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek))
}

func (a setSpecialCall) edit(t *table) (outcome, error) { return t.setJob(a.job(a.Special)) }

func (a removeJobCall) edit(t *table) (outcome, error) {
	return t.removeJob(a.Cmd, a.Identifier, []string{a.Minute, a.Hour, a.Daymonth, a.Month, a.Dayweek}), nil
}

func (a removeSpecialCall) edit(t *table) (outcome, error) {
	return t.removeJob(a.Cmd, a.Identifier, []string{a.Special}), nil
}

func (a variableCall) set(t *table) (outcome, error) { return t.setVariable(a.Name, a.Value) }

func (a variableCall) remove(t *table) (outcome, error) { return t.removeVariable(a.Name), nil }

// registerEdit adds a function that edits a user's table, and installs it if that changed it.
func registerEdit[A interface{ owner() string }](name, doc string, edit func(A, *table) (outcome, error)) {
	states.RegisterAction(name, doc, func(env *states.Env, w host.Writer, a *A) (any, error) {
		t, err := open(env, (*a).owner())
		if err != nil {
			return nil, err
		}
		result, err := edit(*a, t)
		if err == nil && result.changed() {
			err = writeCrontab(env, w, (*a).owner(), t.String())
		}
		return string(result), err
	})
}

func (d jobDetails) job(schedule ...string) entry {
	return entry{
		schedule: schedule, command: d.Cmd, comment: d.Comment, identifier: d.Identifier, disabled: d.Commented,
	}
}

func (e entry) info() *value.Dict {
	var identifier, comment any
	if e.identifier != "" {
		identifier = e.identifier
	}
	if e.comment != nil {
		comment = *e.comment
	}
	switch at := e.schedule; e.kind {
	case timed:
		return value.NewDict("minute", at[0], "hour", at[1], "daymonth", at[2], "month", at[3], "dayweek", at[4],
			"identifier", identifier, "cmd", e.command, "comment", comment, "commented", e.disabled)
	case special:
		return value.NewDict("spec", at[0], "cmd", e.command,
			"identifier", identifier, "comment", comment, "commented", e.disabled)
	}
	return value.NewDict("name", e.name, "value", e.value)
}

func listTable(env *states.Env, a *userCall) (any, error) {
	t, err := open(env, a.User)
	var byKind [unknown + 1]value.List
	for _, e := range t.entries {
		byKind[e.kind].Append(e.info())
	}
	return value.NewDict("pre", value.ListOf(textfile.Bodies(t.before)),
		"crons", &byKind[timed], "special", &byKind[special], "env", &byKind[variable]), err
}

func getEntry(env *states.Env, a *entryCall) (any, error) {
	t, err := open(env, a.User)
	at := slices.IndexFunc(t.entries, func(e entry) bool {
		if a.Identifier != "" {
			return e.identifier == a.Identifier
		}
		return a.Cmd != "" && e.command == a.Cmd
	})
	if at < 0 {
		return false, err
	}
	return t.entries[at].info(), nil
}
