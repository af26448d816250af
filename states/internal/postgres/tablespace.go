package postgres

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/internal/shared/database"
)

const tablespacesQuery = `SELECT spcname AS "Name", pg_catalog.pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL",
	spcoptions AS "Opts", pg_catalog.pg_tablespace_location(oid) AS "Location" FROM pg_catalog.pg_tablespace`

func init() {
	state("postgres_tablespace.present", "Makes a tablespace in a folder that exists.", checkTablespace)
	state("postgres_tablespace.absent", "Drops a tablespace, which must be empty.",
		func(env *states.Env, a *namedState) (states.Plan, error) {
			return dropTablespace(env, a.in(env, a.MaintenanceDB), a.Name)
		})
	registerList("postgres.tablespace_list", "Returns every tablespace, by name.", tablespacesQuery, "Name")
	registerExists("postgres.tablespace_exists", "Says whether a tablespace exists.", tablespacesQuery)
	action("postgres.tablespace_create", "Creates a tablespace.",
		func(env *states.Env, a *createTablespaceCall) (states.Plan, error) {
			return a.create(env, a.session(env), a.Name, a.Location), nil
		})
	action("postgres.tablespace_remove", "Drops a tablespace.", func(env *states.Env, a *named) (states.Plan, error) {
		return dropTablespace(env, a.session(env), a.Name)
	})
}

type tablespaceOptions struct {
	Options *value.Dict
	Owner   string
}

type tablespaceState struct {
	namedState
	Directory string `arg:",required"`
	tablespaceOptions
}

type createTablespaceCall struct {
	Name     string `arg:",required"`
	Location string `arg:",required"`
	tablespaceOptions
	callLogin
}

func checkTablespace(env *states.Env, a *tablespaceState) (states.Plan, error) {
	s := a.in(env, a.MaintenanceDB)
	tablespaces, err := s.list(env, tablespacesQuery)
	if err != nil {
		return states.Plan{}, err
	}
	current := tablespaces.row(a.Name)
	if current == nil {
		return a.create(env, s, a.Name, a.Directory), nil
	}
	if filepath.Clean(current.Text("Location")) != filepath.Clean(a.Directory) {
		return states.Plan{}, fmt.Errorf("Tablespace %s is not at the right location. "+
			"This is unfixable without dropping and recreating the tablespace.", a.Name)
	}

	subject, alter := "Tablespace "+a.Name, "ALTER TABLESPACE "+identifier(a.Name)
	changes := value.NewDict()
	change := database.Change{Failed: "Failed to change tablespace " + a.Name, Changes: value.NewDict(a.Name, changes)}
	var statements []string
	if ifOther(a.Owner, current.Text("Owner")) != "" {
		changes.Set("owner", a.Owner)
		statements = append(statements, alter+" OWNER TO "+identifier(a.Owner))
		change.Predicted, change.Done = subject+" owner to be altered", subject+" owner changed"
	}
	if missing := missingOptions(a.Options, current.Text("Opts")); missing.Len() > 0 {
		changes.Set("options", missing)
		statements = append(statements, alter+" SET "+optionList(missing))
		change.Predicted, change.Done = subject+" options to be altered", subject+" opts changed"
	}
	if statements == nil {
		return states.Settled("%s is already present", subject), nil
	}
	change.Apply = s.running(env, together(statements...)...)
	return change.Plan(), nil
}

// missingOptions returns the wanted options that an array such as {seq_page_cost=1.1} lacks. All values are numbers.
func missingOptions(wanted *value.Dict, array string) *value.Dict {
	held := strings.Split(strings.Trim(array, "{}"), ",")
	missing := value.NewDict()
	for option, setting := range wanted.All() {
		if !slices.Contains(held, value.Str(option)+"="+value.Str(setting)) {
			missing.Set(option, setting)
		}
	}
	return missing
}

func optionList(options *value.Dict) string {
	var settings []string
	for option, setting := range options.All() {
		settings = append(settings, identifier(value.Str(option))+" = "+literal(value.Str(setting)))
	}
	return "(" + strings.Join(settings, ", ") + ")"
}

func (o tablespaceOptions) create(env *states.Env, s session, name, directory string) states.Plan {
	statement := "CREATE TABLESPACE " + identifier(name) + clause("OWNER", identifier, o.Owner) +
		" LOCATION " + literal(directory)
	if o.Options.Len() > 0 {
		statement += " WITH " + optionList(o.Options)
	}
	return database.Change{
		Predicted: "Tablespace " + name + " is set to be created",
		Done:      "The tablespace " + name + " has been created",
		Failed:    "Failed to create tablespace " + name,
		Changes:   value.NewDict(name, "Present"),
		Apply:     s.running(env, statement),
	}.Plan()
}

func dropTablespace(env *states.Env, s session, name string) (states.Plan, error) {
	tablespaces, err := s.list(env, tablespacesQuery)
	if err != nil || tablespaces.row(name) == nil {
		return notPresent("Tablespace", name), err
	}
	return removal("Tablespace", name, s.running(env, "DROP TABLESPACE "+identifier(name))), nil
}
