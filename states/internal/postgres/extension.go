package postgres

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"formula/jinja/bind"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

const (
	availableQuery  = "SELECT * FROM pg_catalog.pg_available_extensions()"
	extensionsQuery = `SELECT extname, e.*, nspname AS schema_name
		FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace`
)

func init() {
	state("postgres_extension.present", "Installs, upgrades or moves an extension in maintenance_db.",
		func(env *states.Env, a *extensionState) (states.Plan, error) {
			return a.plan(env, a.in(env, a.MaintenanceDB), a.Name)
		})
	state("postgres_extension.absent", "Drops an extension from maintenance_db.",
		func(env *states.Env, a *noExtensionState) (states.Plan, error) {
			return a.plan(env, a.in(env, a.MaintenanceDB), a.Name)
		})
	registerList("postgres.available_extensions", "Returns the extensions that can be installed.", availableQuery)
	registerList("postgres.installed_extensions", "Returns the extensions that are installed.", extensionsQuery)
	registerGet("postgres.get_available_extension", "Returns an extension that can be installed.", availableQuery)
	registerGet("postgres.get_installed_extension", "Returns an extension that is installed.", extensionsQuery)
	registerExists("postgres.is_available_extension", "Says whether an extension can be installed.", availableQuery)
	registerExists("postgres.is_installed_extension", "Says whether an extension is installed.", extensionsQuery)
	needsPsql(states.RegisterAction("postgres.create_extension", "Installs an extension.", callCreateExtension))
	needsPsql(states.RegisterAction("postgres.drop_extension", "Drops an extension.", callDropExtension))
}

type extensionOptions struct {
	IfNotExists bind.Ignored // only one that is missing is installed
	Schema      string
	ExtVersion  string
	FromVersion string
}

type dropOptions struct {
	IfExists bind.Ignored // only one that is there is dropped
	Restrict bool
	Cascade  bool
}

type extensionState struct {
	namedState
	extensionOptions
}

type noExtensionState struct {
	namedState
	dropOptions
}

type createExtensionCall struct {
	Name string `arg:",required"`
	extensionOptions
	callLogin
}

type dropExtensionCall struct {
	Name string `arg:",required"`
	dropOptions
	callLogin
}

func callCreateExtension(env *states.Env, w host.Writer, a *createExtensionCall) (any, error) {
	plan, err := a.plan(env, a.session(env), a.Name)
	_, err = database.Carry(w, plan, err)
	return err == nil, err
}

func callDropExtension(env *states.Env, w host.Writer, a *dropExtensionCall) (any, error) {
	plan, err := a.plan(env, a.session(env), a.Name)
	_, err = database.Carry(w, plan, err)
	return err == nil, err
}

func (o extensionOptions) plan(env *states.Env, s session, name string) (states.Plan, error) {
	installed, err := s.listInside(env, extensionsQuery)
	if err != nil {
		return states.Plan{}, err
	}
	version, current := unquoted(o.ExtVersion), installed.row(name)
	verb, done := "upgrade", "Upgraded"
	var statements []string
	if current == nil {
		verb, done = "install", "Installed"
		statements = append(statements, "CREATE EXTENSION IF NOT EXISTS "+identifier(name)+
			clause("SCHEMA", identifier, o.Schema)+
			clause("VERSION", literal, version)+
			clause("FROM", literal, unquoted(o.FromVersion)))
	}
	if current.Text("extrelocatable") == "t" && ifOther(o.Schema, current.Text("schema_name")) != "" {
		statements = append(statements, "ALTER EXTENSION "+identifier(name)+" SET SCHEMA "+identifier(o.Schema))
	}
	if current != nil && version != "" && isOlder(current.Text("extversion"), version) {
		statements = append(statements, "ALTER EXTENSION "+identifier(name)+" UPDATE TO "+literal(version))
	}
	if statements == nil {
		return states.Settled("Extension %s is already present", name), nil
	}
	return database.Change{
		Predicted: "Extension " + name + " is set to be " + strings.ToLower(done),
		Done:      "The extension " + name + " has been " + strings.ToLower(done),
		Failed:    "Failed to " + verb + " extension " + name,
		Changes:   value.NewDict(name, done),
		Apply:     s.running(env, together(statements...)...),
	}.Plan(), nil
}

// isOlder compares versions by their numbers, and then as text.
func isOlder(version, other string) bool {
	numbers := func(text string) (found []int) {
		for digits := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsDigit(r) }) {
			number, _ := strconv.Atoi(digits) // one that is too large counts as the largest
			found = append(found, number)
		}
		return found
	}
	return cmp.Or(slices.Compare(numbers(version), numbers(other)), strings.Compare(version, other)) < 0
}

// plan cascades only when asked to, since that drops every column and index that uses the extension.
func (o dropOptions) plan(env *states.Env, s session, name string) (states.Plan, error) {
	if o.Restrict && o.Cascade {
		return states.Plan{}, errors.New("give 'restrict' or 'cascade', not both")
	}
	installed, err := s.listInside(env, extensionsQuery)
	if err != nil || installed.row(name) == nil {
		return notPresent("Extension", name), err
	}
	statement := "DROP EXTENSION " + identifier(name)
	if o.Cascade {
		statement += " CASCADE"
	}
	return removal("Extension", name, s.running(env, statement)), nil
}
