package postgres

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/database"
)

const languagesQuery = "SELECT lanname FROM pg_catalog.pg_language"

func init() {
	state("postgres_language.present", "Installs a procedural language in maintenance_db.", checkLanguage)
	state("postgres_language.absent", "Drops a procedural language from maintenance_db.", checkNoLanguage)
}

type languageState struct {
	Name          string `arg:",required"`
	MaintenanceDB string `arg:",required"`
	stateLogin
}

// checkLanguage installs the extension of that name, which is what every language has been since version 9.1.
func checkLanguage(env *states.Env, a *languageState) (states.Plan, error) {
	s := a.in(env, a.MaintenanceDB)
	languages, err := s.listInside(env, languagesQuery)
	if err != nil || languages.row(a.Name) != nil {
		return states.Settled("Language %s is already installed", a.Name), err
	}
	return database.Change{
		Predicted: "Language " + a.Name + " is set to be installed",
		Done:      "Language " + a.Name + " has been installed",
		Failed:    "Failed to install language " + a.Name,
		Changes:   value.NewDict(a.Name, "Present"),
		Apply:     s.running(env, "CREATE EXTENSION "+identifier(a.Name)),
	}.Plan(), nil
}

func checkNoLanguage(env *states.Env, a *languageState) (states.Plan, error) {
	s := a.in(env, a.MaintenanceDB)
	languages, err := s.listInside(env, languagesQuery)
	if err != nil || languages.row(a.Name) == nil {
		return states.Settled("Language %s is not present so it cannot be removed", a.Name), err
	}
	name := identifier(a.Name)
	drop := together("DROP EXTENSION IF EXISTS "+name, "DROP LANGUAGE IF EXISTS "+name)
	return removal("Language", a.Name, s.running(env, drop...)), nil
}
