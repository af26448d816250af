// Package manifest checks the Kubernetes objects in rendered files: against the API versions that a release has
// dropped, and against a real API server, which stores nothing.
package manifest

import (
	"context"
	"fmt"

	"formula/formula/internal/engine"
	"formula/formula/internal/engine/compile"
	"formula/jinja/diag"
	"formula/states"
)

// Options say what to check against. With neither, nothing is checked.
type Options struct {
	Version    string // such as 1.34
	Kubeconfig string // a path
}

// Fault is the kind of a finding.
type Fault int

// The faults. Only Deprecated lets the object be applied.
const (
	Removed Fault = iota
	Deprecated
	Refused
)

// Finding is one thing that is wrong with an object.
type Finding struct {
	At     diag.Position  // in the template
	Chunk  *compile.Chunk // the state that writes the file
	Fault  Fault
	Object string // its kind and name, or the path of a file that does not parse
	Reason string
}

func (f Finding) String() string { return f.Object + ": " + f.Reason }

// file is a rendered file, with the state that writes it.
type file struct {
	states.Output
	env   *states.Env
	chunk *compile.Chunk
}

// finding is at what wrote a line of the file.
func (f *file) finding(line int, fault Fault, object, reason string) Finding {
	at := engine.Origin(f.env, f.chunk, f.Output, line)
	return Finding{At: at, Chunk: f.chunk, Fault: fault, Object: object, Reason: reason}
}

// Checker is safe for concurrent use.
type Checker struct {
	release int     // the minor version, or 0
	server  *server // or nil
}

// New returns nil where there is nothing to check against.
func New(ctx context.Context, o Options) (checker *Checker, err error) {
	if o == (Options{}) {
		return nil, nil
	}
	checker = &Checker{}
	if o.Version != "" {
		checker.release, err = minorOf(o.Version)
		if err != nil {
			return nil, fmt.Errorf("--kube-version: %w", err)
		}
	}
	if o.Kubeconfig != "" {
		checker.server, err = connect(ctx, o.Kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("--kubeconfig %s: %w", o.Kubeconfig, err)
		}
	}
	return checker, nil
}

// Check looks at the files of one run together, since an object may need one that another file holds.
// An error means that the server gave no verdict.
func (c *Checker) Check(env *states.Env, run []engine.Rendered) ([]Finding, error) {
	var objects []*object
	var findings []Finding
	for _, state := range run {
		for _, output := range state.Files {
			found, broken := objectsIn(&file{Output: output, env: env, chunk: state.Chunk})
			objects = append(objects, found...)
			findings = append(findings, broken...)
		}
	}
	rendered := inventoryOf(objects)
	for _, o := range objects {
		found, err := c.check(env.Context, o, rendered)
		if err != nil {
			return nil, fmt.Errorf("the API server could not check %s: %w", o, err)
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

func (c *Checker) check(ctx context.Context, o *object, rendered inventory) ([]Finding, error) {
	if field := o.missingTypeField(); field != "" {
		return []Finding{o.finding(Refused, field, "it has no "+field)}, nil
	}
	aged := age(o, c.release)
	if c.server == nil {
		return aged, nil
	}
	resource, served, err := c.server.resourceOf(ctx, o)
	if err != nil {
		return nil, err
	}
	agedOnServer := age(o, c.server.release)
	isRemoved := func(found []Finding) bool { return len(found) > 0 && found[0].Fault == Removed }
	switch {
	case served:
		refusals, err := c.server.dryRun(ctx, o, resource, rendered)
		if c.release == 0 && !isRemoved(agedOnServer) {
			aged = agedOnServer
		}
		return append(aged, refusals...), err
	case isRemoved(aged):
		return aged, nil
	case isRemoved(agedOnServer):
		return agedOnServer, nil
	case rendered.defines(o) || !o.hasMetadata(): // without metadata, it is some program's settings in the same style
		return nil, nil
	}
	return []Finding{o.finding(Refused, "apiVersion", "the server has no "+o.Kind+" in "+o.APIVersion)}, nil
}

// inventory is the objects of a run that others may need.
type inventory map[[2]string]bool // by kind and name; a service account's name is NAMESPACE/NAME

func inventoryOf(objects []*object) inventory {
	all := inventory{}
	for _, o := range objects {
		all[[2]string{o.Kind, o.name()}] = true
		if o.Kind == "ServiceAccount" {
			all[[2]string{o.Kind, o.text("metadata.namespace") + "/" + o.name()}] = true
		}
		if o.Kind != "CustomResourceDefinition" {
			continue
		}
		for _, version := range o.definedVersions() {
			apiVersion := o.text("spec.group") + "/" + version
			all[[2]string{apiVersion, o.text("spec.names.kind")}] = true
		}
	}
	return all
}

func (i inventory) has(kind, name string) bool { return i[[2]string{kind, name}] }

// defines says whether the run has the custom resource definition of an object.
func (i inventory) defines(o *object) bool { return i.has(o.APIVersion, o.Kind) }
