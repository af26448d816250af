package postgres

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// objectType is a kind of object on which privileges are granted.
type objectType struct {
	all string // the privileges that ALL stands for
	// objects is a query of their names, owners, access lists, and letters for acldefault.
	objects string
	// schemaColumn, for objects that live in a schema, is the column that says in which.
	schemaColumn string
}

func typeNamed(name string) (objectType, error) {
	const relations = "SELECT relname, relowner, relacl, '%s' FROM pg_catalog.pg_class WHERE relkind IN (%s)"
	switch name {
	case "table":
		return objectType{
			"INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER",
			fmt.Sprintf(relations, "r", "'r', 'p', 'v', 'm', 'f'"), "relnamespace",
		}, nil
	case "sequence":
		return objectType{"SELECT UPDATE USAGE", fmt.Sprintf(relations, "s", "'S'"), "relnamespace"}, nil
	case "function":
		const functions = "SELECT oid::regprocedure::text, proowner, proacl, 'f' FROM pg_catalog.pg_proc WHERE true"
		return objectType{"EXECUTE", functions, "pronamespace"}, nil
	case "schema":
		return objectType{"USAGE CREATE", "SELECT nspname, nspowner, nspacl, 'n' FROM pg_catalog.pg_namespace", ""}, nil
	case "tablespace":
		return objectType{"CREATE", "SELECT spcname, spcowner, spcacl, 't' FROM pg_catalog.pg_tablespace", ""}, nil
	case "language":
		return objectType{"USAGE", "SELECT lanname, lanowner, lanacl, 'l' FROM pg_catalog.pg_language", ""}, nil
	case "database":
		const databases = "SELECT datname, datdba, datacl, 'd' FROM pg_catalog.pg_database"
		return objectType{"CREATE TEMPORARY CONNECT", databases, ""}, nil
	case "group":
		return objectType{all: membership}, nil
	}
	return objectType{}, fmt.Errorf("Invalid object_type: %s provided", name)
}

// membership is the one privilege that a group has.
const membership = "MEMBER"

const membershipsQuery = `SELECT rolname AS object, pg_catalog.pg_get_userbyid(member) AS grantee,
	'` + membership + `' AS privilege, admin_option AS grantable, true AS explicit
	FROM pg_catalog.pg_roles r LEFT JOIN pg_catalog.pg_auth_members ON roleid = r.oid ORDER BY 2`

// accessQuery has a row for each privilege of each role on each object, and at least one for each object.
// An object with no access list has the default one, in which everybody may, for example, connect to a database.
func accessQuery(objects string) string {
	return `SELECT object, CASE grantee WHEN 0 THEN 'public' ELSE pg_catalog.pg_get_userbyid(grantee) END AS grantee,
		privilege_type AS privilege, is_grantable AS grantable, grantee = owner AS owns, acl IS NOT NULL AS explicit
		FROM (` + objects + `) o (object, owner, acl, letter) LEFT JOIN LATERAL
		pg_catalog.aclexplode(NULLIF(COALESCE(acl, pg_catalog.acldefault(letter::"char", owner)), '{}')) ON true`
}

// objectArguments name what privileges are held on.
type objectArguments struct {
	kind, name, schema string
}

// isAll says whether it stands for every table, or every sequence, of its schema.
func (o objectArguments) isAll() bool {
	return (o.kind == "table" || o.kind == "sequence") && strings.EqualFold(o.name, "ALL")
}

// access is who may do what to some objects.
type access struct {
	target  string          // the objects, as GRANT names them
	objects [][]*value.Dict // the rows of accessQuery, for each
	exists  bool
}

// read lists every object of the kind in the schema, so that the states of a run share one question.
func (o objectArguments) read(env *states.Env, s session) (access, error) {
	kind, err := typeNamed(o.kind)
	if err != nil {
		return access{}, err
	}
	query := accessQuery(kind.objects)
	if o.kind == "group" {
		query = membershipsQuery
	} else if kind.schemaColumn != "" {
		query = accessQuery(kind.objects + " AND " + kind.schemaColumn +
			" = (SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = " + literal(o.schema) + ")")
	}
	found, err := s.listInside(env, query)
	if err != nil {
		return access{}, err
	}
	rows := found.named[o.name]
	one := access{objects: [][]*value.Dict{rows}, exists: rows != nil}
	switch {
	case o.isAll():
		return o.readAll(env, s, found)
	case o.kind == "function":
		return o.readFunction(env, s, kind, rows)
	case o.kind == "group":
		one.target = identifier(o.name)
	case kind.schemaColumn != "":
		one.target = strings.ToUpper(o.kind) + " " + identifier(o.schema) + "." + identifier(o.name)
	default:
		one.target = strings.ToUpper(o.kind) + " " + identifier(o.name)
	}
	return one, nil
}

func (o objectArguments) readAll(env *states.Env, s session, found listing) (access, error) {
	all := access{target: "ALL " + strings.ToUpper(o.kind) + "S IN SCHEMA " + identifier(o.schema), exists: true}
	for _, rows := range found.named {
		all.objects = append(all.objects, rows)
	}
	if all.objects != nil {
		return all, nil
	}
	schemas, err := s.listInside(env, schemasQuery)
	all.exists = schemas.row(o.schema) != nil
	return all, err
}

// readFunction has the server look up a signature that is not spelled its way, such as f(int) for f(integer).
// Only the server's spelling goes into a statement.
func (o objectArguments) readFunction(env *states.Env, s session, kind objectType, rows []*value.Dict) (access, error) {
	if rows == nil {
		name, _, hasArguments := strings.Cut(o.name, "(")
		lookUp, signature := "to_regproc", o.name
		if hasArguments {
			lookUp = "to_regprocedure"
		}
		if !strings.Contains(name, ".") {
			signature = identifier(o.schema) + "." + signature
		}
		found, err := s.listInside(env, accessQuery(fmt.Sprintf(
			"%s AND oid = COALESCE(%s(%s), %[2]s(%[4]s))", kind.objects, lookUp, literal(signature), literal(o.name))))
		if found.rows == nil {
			return access{}, err
		}
		rows = found.rows
	}
	return access{target: "FUNCTION " + rows[0].Text("object"), objects: [][]*value.Dict{rows}, exists: true}, nil
}
