package engine

import (
	"errors"
	"fmt"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/engine/history"
	"formula/formula/internal/input/config"
	"formula/formula/internal/result"
	"formula/jinja/json"
	"formula/jinja/value"
	"formula/states"
)

// Undo takes back the run of that ID, or with "" the last one. In test mode it only says what it would do.
func Undo(env *states.Env, id string, force bool) (*result.Undo, error) {
	if !env.Test {
		release, err := env.Run.Lock(env.Context)
		if err != nil {
			return nil, err
		}
		defer release()
		recoverFiles(env)
	}
	record, err := History(env).Find(id)
	if err != nil {
		return nil, err
	}
	if record.IsRunning() {
		return nil, fmt.Errorf("the run %s has not ended", record.ID)
	}
	undo := history.Undo{Record: record, Env: env, Force: force, Compile: func() (*states.Env, []*compile.Chunk, error) {
		plan, err := planAgain(env, record)
		if err != nil {
			return nil, nil, err
		}
		return plan.Env, plan.Chunks, nil
	}}
	report := undo.Run(recordingOf(env, func() history.Header { return undoHeader(env, record) }))
	if report.Refused {
		if last, err := History(env).Find(""); err == nil && last.Undoes == record.ID && !last.Finished {
			report.UnfinishedUndo = last.ID
		}
	}
	return report, nil
}

func undoHeader(env *states.Env, undone *history.Record) history.Header {
	header := newHeader(env)
	if strings.HasPrefix(undone.ID, header.ID) { // a run that undoes itself still has its rollout's ID
		header.ID = history.NewID()
	}
	header.Undoes = undone.ID
	header.SLS = undone.SLS
	header.Inputs = undone.Inputs
	header.Commit = ""
	return header
}

// inputSettings are those that command lines set, and that decide what is compiled.
var inputSettings = []string{"file_roots", "pillar_roots", "fileserver_backend", "id", "saltenv", "pillarenv", "state_top"}

// inputsOf notes where a run's states and pillar came from.
func inputsOf(env *states.Env) history.Inputs {
	own, isOwn := env.Sources.(*sources)
	inputs := history.Inputs{Lost: env.PillarRequest.Override.Len() > 0}
	if !isOwn || own.Files != nil || own.Options.Pillar != nil {
		inputs.Served = true
		return inputs
	}
	inputs.Lost = inputs.Lost || own.ExtraPillar.Len() > 0
	settings := value.NewDict()
	for _, name := range inputSettings {
		settings.Set(name, env.Opts.Get(name))
	}
	settingsText, settingsErr := json.Dump(settings, json.Options{})
	grainsText, grainsErr := json.Dump(own.ExtraGrains.Copy(), json.Options{})
	if settingsErr != nil || grainsErr != nil {
		return history.Inputs{Lost: true}
	}
	inputs.Config = env.Opts.Text("conf_file")
	inputs.Settings = []byte(settingsText)
	inputs.Grains = []byte(grainsText)
	for _, file := range own.PillarFiles {
		path, err := env.Host.RealPath(file) // fails for a pipe, which cannot be read again
		inputs.Lost = inputs.Lost || err != nil
		inputs.PillarFiles = append(inputs.PillarFiles, path)
	}
	return inputs
}

// planAgain compiles a recorded run's states from the tree and the pillar as they are now.
func planAgain(env *states.Env, record *history.Record) (*Plan, error) {
	inputs := record.Inputs
	var session *Session
	var err error
	switch {
	case inputs.Lost:
		return nil, errors.New("the run had pillar that was in no file")
	case !inputs.Top && len(record.SLS) == 0:
		return nil, errors.New("the run's states were in no file")
	case !inputs.Served:
		session, err = openAgain(env, inputs)
	case inputsOf(env).Served:
		session, err = Resume(env, Overrides{})
	default:
		return nil, errors.New("the run's tree is on another machine; undo it from there, with --host")
	}
	if err != nil {
		return nil, err
	}
	if inputs.Top {
		return session.Plan(Selection{Top: true})
	}
	return session.Plan(Selection{SLS: record.SLS})
}

func openAgain(env *states.Env, inputs history.Inputs) (*Session, error) {
	settings, err := config.Read(inputs.Config)
	if err != nil {
		return nil, err
	}
	recorded, settingsErr := json.Load(string(inputs.Settings))
	grains, grainsErr := json.Load(string(inputs.Grains))
	if err := errors.Join(settingsErr, grainsErr); err != nil {
		return nil, err
	}
	overrides, _ := recorded.(*value.Dict)
	settings.Update(overrides)
	settings.Set("file_client", "local")
	options := Options{Log: env.Log, Host: env.Host, Run: env.Run, PillarFiles: inputs.PillarFiles}
	options.ExtraGrains, _ = grains.(*value.Dict)
	options.Opts, err = config.Opts(inputs.Config, settings)
	if err != nil {
		return nil, err
	}
	return Open(env.Context, options)
}
