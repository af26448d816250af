package ifupdown

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/textfile"
	"formula/states/internal/shared/utility"
)

var ip = utility.Program{Name: "ip"}

type routesState struct {
	Name          string `arg:",required"`
	Routes        []any  `arg:",required"`
	RequireReboot bool
	Unused        *value.Dict `arg:",extra"`
}

func init() {
	states.Register(states.Spec[routesState]{
		Name:  "network.routes",
		Doc:   "Sets the routes that come and go with an interface.",
		Check: checkRoutes,
		Manages: func(env *states.Env, a *routesState) states.Managed {
			return states.Managed{Paths: []states.Path{
				{Name: scriptPath(env, "up", a.Name), Use: states.WholeFile},
				{Name: scriptPath(env, "down", a.Name), Use: states.WholeFile},
			}}
		},
	})
}

// scriptPath has no dot or colon in its name, since run-parts would pass over it.
func scriptPath(env *states.Env, phase, name string) string {
	name = strings.NewReplacer(".", "_", ":", "_").Replace(name)
	return filepath.Join(filepath.Dir(mainFile(env)), "if-"+phase+".d", "route-"+name)
}

func readScripts(env *states.Env, name string) (up, down *textfile.File, err error) {
	if err := cmp.Or(requireDebian(env), checkName(name)); err != nil {
		return nil, nil, err
	}
	up, upErr := textfile.Read(env.Host, scriptPath(env, "up", name))
	down, downErr := textfile.Read(env.Host, scriptPath(env, "down", name))
	return up, down, cmp.Or(upErr, downErr)
}

// repeatable ends the scripts of an interface that has several stanzas, as for IPv4 and IPv6. Without it ifup fails.
const repeatable = "exit 0 # this runs once for each stanza, and a route can be added or deleted only once\n"

// withRepeatableScripts adds the edits that an interface's scripts need when it gets a second stanza.
func (e edits) withRepeatableScripts(env *states.Env, name string) (edits, error) {
	up, down, err := readScripts(env, name)
	if err != nil {
		return nil, err
	}
	for _, script := range []*textfile.File{up, down} {
		if script.Exists() && !strings.HasSuffix(script.Text, repeatable) {
			e = e.with(script, textfile.Ended(script.Text)+repeatable)
		}
	}
	return e, nil
}

// script is the same as Salt's to the byte, so that one which Salt wrote is left alone. The verb is add or del.
func (a *routesState) script(verb string) (string, error) {
	lines := []string{"#!/bin/sh", "# " + verb, `test "${IFACE}" = "` + a.Name + `" || exit 0`}
	for _, item := range a.Routes {
		route, _ := item.(*value.Dict)
		if route.Text("ipaddr") == "" {
			return "", errors.New("Each route must be a mapping with an ipaddr")
		}
		for _, key := range []string{"ipaddr", "netmask", "gateway", "metric"} {
			if !isMadeOf(route.Text(key), ".:/") {
				return "", fmt.Errorf("'%s' cannot be the %s of a route", route.Text(key), key)
			}
		}
		optional := func(before, key string) string {
			if !route.Flag(key) {
				return ""
			}
			return before + route.Text(key)
		}
		if route.Flag("name") {
			lines = append(lines, "# "+strings.Join(strings.Fields(route.Text("name")), " "))
		}
		destination := route.Text("ipaddr")
		if route.Text("netmask") != "" { // 0 is a netmask too
			destination += "/" + route.Text("netmask")
		}
		lines = append(lines, fmt.Sprintf("ip route %s %s %s dev %s%s",
			verb, destination, optional("via ", "gateway"), a.Name, optional(" metric ", "metric")))
	}
	return textfile.Join(lines...), nil
}

func checkRoutes(env *states.Env, a *routesState) (states.Plan, error) {
	up, down, err := readScripts(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	adds, addsErr := a.script("add")
	deletes, deletesErr := a.script("del")
	if err := cmp.Or(addsErr, deletesErr); err != nil {
		return states.Plan{}, err
	}
	files, err := readConfig(env)
	if err != nil {
		return states.Plan{}, err
	}
	if current, _ := files.find(a.Name); len(current.stanzas) > 1 || strings.HasSuffix(up.Text, repeatable) {
		adds, deletes = adds+repeatable, deletes+repeatable
	}
	scripts := edits{}.with(up, adds).with(down, deletes)
	if len(scripts) == 0 {
		return states.Settled("Interface %s routes are up to date.", a.Name), nil
	}
	change := spacedDiff(up.Text+down.Text, adds+deletes)
	prediction, done := "updated:\n"+change, "updated"
	if !up.Exists() && !down.Exists() {
		change, prediction, done = "Added interface "+a.Name+" routes.", "added.", "added"
	}
	prediction = "Interface " + a.Name + " routes are set to be " + prediction
	return states.Predict(prediction, nil, func(w host.Writer) (states.Result, error) {
		// The kernel goes first: a route that it refuses would make the script, and so ifup, fail at the next boot.
		if err := a.changeRunning(env, w, routesIn(up.Text), routesIn(adds)); err != nil {
			return states.Result{}, err
		}
		if err := scripts.save(w, host.Attributes{Mode: new(fs.FileMode(0o755))}); err != nil {
			return states.Result{}, err
		}
		return states.Changed(value.NewDict("network_routes", change), "Interface %s routes %s.", a.Name, done), nil
	}), nil
}

func routesIn(script string) (routes []string) {
	for _, line := range textfile.Bodies(script) {
		if route, found := strings.CutPrefix(line, "ip route add "); found {
			routes = append(routes, route)
		}
	}
	return routes
}

// changeRunning changes the routes of an interface that is up, without taking it down.
func (a *routesState) changeRunning(env *states.Env, w host.Writer, old, wanted []string) error {
	up, err := isUp(env, a.Name)
	if !up || a.RequireReboot {
		return err
	}
	if err := replaceRoutes(env, w, wanted); err != nil {
		return err
	}
	unwanted := slices.DeleteFunc(old, func(route string) bool { return slices.Contains(wanted, route) })
	if len(unwanted) == 0 {
		return nil
	}
	for _, route := range unwanted {
		// Its status is ignored, as the route may be gone or just replaced.
		if _, err := ip.Run(env, w, strings.Fields("route del "+route)...); err != nil {
			return err
		}
	}
	// Deleting a route that names no gateway or metric takes the first that fits, which may be a wanted one.
	return replaceRoutes(env, w, wanted)
}

func replaceRoutes(env *states.Env, w host.Writer, routes []string) error {
	for _, route := range routes {
		if _, err := ip.Do(env, w, strings.Fields("route replace "+route)...); err != nil {
			return fmt.Errorf("Cannot add the route %s: %w", route, err)
		}
	}
	return nil
}
