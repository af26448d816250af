package postgres

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

const schemasQuery = `SELECT nspname AS name, pg_catalog.pg_get_userbyid(nspowner) AS owner, nspacl AS acl
	FROM pg_catalog.pg_namespace`

func init() {
	state("postgres_schema.present", "Makes a schema. One that exists keeps its owner.", checkSchema)
	state("postgres_schema.absent", "Drops a schema, which must be empty.", checkNoSchema)
	action("postgres.schema_create", "Creates a schema.", checkSchema)
	action("postgres.schema_remove", "Drops a schema.", checkNoSchema)
	function("postgres.schema_list", "Returns a database's schemas, by name.", database.EmptyDict,
		func(env *states.Env, a *schemasCall) (any, error) {
			schemas, err := a.in(env, a.Dbname).list(env, schemasQuery)
			return schemas.byName("name"), err
		})
	function("postgres.schema_get", "Returns a schema's owner and privileges, or None.", database.None,
		func(env *states.Env, a *schemaName) (any, error) {
			schemas, err := a.in(env, a.Dbname).listInside(env, schemasQuery)
			return schemas.byName("name").Get(a.Name), err
		})
	function("postgres.schema_exists", "Says whether a schema exists.", database.False,
		func(env *states.Env, a *schemaName) (any, error) {
			schemas, err := a.in(env, a.Dbname).listInside(env, schemasQuery)
			return schemas.row(a.Name) != nil, err
		})
}

type schemasCall struct {
	Dbname string `arg:",required"`
	stateLogin
}

type schemaName struct {
	Dbname string `arg:",required"`
	Name   string `arg:",required"`
	stateLogin
}

type schemaState struct {
	Dbname string `arg:",required"`
	Name   string `arg:",required"`
	Owner  string
	stateLogin
}

func checkSchema(env *states.Env, a *schemaState) (states.Plan, error) {
	s := a.in(env, a.Dbname)
	schemas, err := s.listInside(env, schemasQuery)
	if err != nil || schemas.row(a.Name) != nil {
		const comment = "Schema %s already exists in database %s"
		return namingDatabase(states.Settled(comment, a.Name, a.Dbname), a.Dbname), err
	}
	return namingDatabase(database.Change{
		Predicted: "Schema " + a.Name + " is set to be created in database " + a.Dbname + ".",
		Done:      "Schema " + a.Name + " has been created in database " + a.Dbname,
		Failed:    "Failed to create schema " + a.Name + " in database " + a.Dbname,
		Changes:   value.NewDict(a.Name, "Present"),
		Apply:     s.running(env, "CREATE SCHEMA "+identifier(a.Name)+clause("AUTHORIZATION", identifier, a.Owner)),
	}.Plan(), a.Dbname), nil
}

func checkNoSchema(env *states.Env, a *schemaName) (states.Plan, error) {
	s := a.in(env, a.Dbname)
	schemas, err := s.listInside(env, schemasQuery)
	if err != nil || schemas.row(a.Name) == nil {
		const comment = "Schema %s is not present in database %s, so it cannot be removed"
		return namingDatabase(states.Settled(comment, a.Name, a.Dbname), a.Dbname), err
	}
	return namingDatabase(database.Change{
		Predicted: "Schema " + a.Name + " is set to be removed from database " + a.Dbname,
		Done:      "Schema " + a.Name + " has been removed from database " + a.Dbname,
		Failed:    "Schema " + a.Name + " failed to be removed",
		Changes:   value.NewDict(a.Name, "Absent"),
		Apply:     s.running(env, "DROP SCHEMA "+identifier(a.Name)),
	}.Plan(), a.Dbname), nil
}

// namingDatabase adds the key dbname, which Salt's schema states return.
func namingDatabase(plan states.Plan, name string) states.Plan {
	plan.Extra = value.NewDict("dbname", name)
	if apply := plan.Apply; apply != nil {
		plan.Apply = func(w host.Writer) (states.Result, error) {
			result, err := apply(w)
			result.Extra = plan.Extra
			return result, err
		}
	}
	return plan
}
