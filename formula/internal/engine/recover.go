package engine

import (
	"formula/states"
	"formula/states/host"
)

// useJournal makes the run's writes in place safe against a kill.
func useJournal(env *states.Env) {
	settings := env.Host.Settings()
	settings.Journal = env.Cache().Path("journal")
	env.Host = host.With(settings)
}

// recoverFiles puts right what a killed run left half written. It must come before anything reads those files.
func recoverFiles(env *states.Env) {
	if env.Test {
		return
	}
	restored, err := host.Recover(env.Host.Settings().Journal)
	for _, path := range restored {
		env.Log.Warn("an earlier run was killed while it wrote a file, which has its old content again", "path", path)
	}
	if err != nil {
		env.Log.Error(err.Error())
	}
}
