package postgres

import (
	"cmp"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

const databasesQuery = `SELECT datname AS "Name", pg_catalog.pg_get_userbyid(datdba) AS "Owner",
	pg_catalog.pg_encoding_to_char(encoding) AS "Encoding", datcollate AS "Collate", datctype AS "Ctype",
	datacl AS "Access privileges", spcname AS "Tablespace"
	FROM pg_catalog.pg_database JOIN pg_catalog.pg_tablespace t ON t.oid = dattablespace`

func init() {
	state("postgres_database.present", "Makes a PostgreSQL database.", checkDatabase)
	state("postgres_database.absent", "Drops a PostgreSQL database, and ends its sessions.",
		func(env *states.Env, a *namedState) (states.Plan, error) {
			return dropDatabase(env, a.in(env, a.MaintenanceDB), a.Name)
		})
	registerList("postgres.db_list", "Returns every database, by name.", databasesQuery, "Name")
	registerExists("postgres.db_exists", "Says whether a database exists.", databasesQuery)
	action("postgres.db_create", "Creates a database.", callCreateDatabase)
	action("postgres.db_alter", "Sets a database's owner or tablespace.", callAlterDatabase)
	action("postgres.db_remove", "Drops a database.", func(env *states.Env, a *named) (states.Plan, error) {
		return dropDatabase(env, a.session(env), a.Name)
	})
}

// databaseOptions are what CREATE DATABASE takes.
type databaseOptions struct {
	Tablespace string
	Encoding   string
	LCCollate  string
	LCCtype    string
	Owner      string
	Template   string
}

type databaseState struct {
	namedState
	databaseOptions
	OwnerRecurse bool
}

type createDatabaseCall struct {
	named
	databaseOptions
}

type alterDatabaseCall struct {
	named
	Tablespace   string
	Owner        string
	OwnerRecurse bool
}

func checkDatabase(env *states.Env, a *databaseState) (states.Plan, error) {
	s := a.in(env, a.MaintenanceDB)
	databases, err := s.list(env, databasesQuery)
	if err != nil {
		return states.Plan{}, err
	}
	current := databases.row(a.Name)
	if current == nil {
		return createDatabase(env, s, a.Name, a.databaseOptions), nil
	}
	encoding, err := s.encodingNamed(env, a.Encoding, current.Text("Encoding"))
	if err != nil {
		return states.Plan{}, err
	}
	for _, fixed := range [][2]string{{"Encoding", encoding}, {"Collate", a.LCCollate}, {"Ctype", a.LCCtype}} {
		column, wanted := fixed[0], fixed[1]
		if wanted != "" && plainSpelling(wanted) != plainSpelling(current.Text(column)) {
			return states.Plan{}, unchangeable("Database", a.Name)
		}
	}
	owner, tablespace := ifOther(a.Owner, current.Text("Owner")), ifOther(a.Tablespace, current.Text("Tablespace"))
	if owner == "" && tablespace == "" {
		return states.Settled("Database %s is already present", a.Name), nil
	}
	return alterDatabase(env, s, a.Name, owner, tablespace, a.OwnerRecurse), nil
}

// plainSpelling makes UTF-8 and utf8 alike, and POSIX and C, as the server and the C library do.
func plainSpelling(name string) string {
	return strings.NewReplacer("-", "", "_", "", "posix", "c").Replace(strings.ToLower(name))
}

// encodingNamed gives the server's name for an encoding, such as LATIN1 for ISO-8859-1. It asks only if it must.
func (s session) encodingNamed(env *states.Env, name, likely string) (string, error) {
	if name == "" || plainSpelling(name) == plainSpelling(likely) {
		return name, nil
	}
	known, err := s.single(env, "pg_catalog.pg_encoding_to_char(pg_catalog.pg_char_to_encoding("+literal(name)+"))")
	return cmp.Or(known, name), err
}

// ifOther returns what is wanted, or "" if that is so already.
func ifOther(wanted, current string) string {
	if wanted == current {
		return ""
	}
	return wanted
}

func callCreateDatabase(env *states.Env, a *createDatabaseCall) (states.Plan, error) {
	s := a.session(env)
	databases, err := s.list(env, databasesQuery)
	if err != nil || databases.row(a.Name) != nil {
		return states.Plan{}, err
	}
	return createDatabase(env, s, a.Name, a.databaseOptions), nil
}

func createDatabase(env *states.Env, s session, name string, options databaseOptions) states.Plan {
	statement := "CREATE DATABASE " + identifier(name) +
		clause("TABLESPACE", identifier, options.Tablespace) +
		clause("OWNER", identifier, options.Owner) +
		clause("TEMPLATE", identifier, unquoted(options.Template)) +
		clause("ENCODING", literal, options.Encoding) +
		clause("LC_COLLATE", literal, options.LCCollate) +
		clause("LC_CTYPE", literal, options.LCCtype)
	return database.Change{
		Predicted: "Database " + name + " is set to be created",
		Done:      "The database " + name + " has been created",
		Failed:    "Failed to create database " + name,
		Changes:   value.NewDict(name, "Present"),
		Apply:     s.running(env, statement),
	}.Plan()
}

func callAlterDatabase(env *states.Env, a *alterDatabaseCall) (states.Plan, error) {
	return alterDatabase(env, a.session(env), a.Name, a.Owner, a.Tablespace, a.OwnerRecurse), nil
}

// alterDatabase leaves alone an owner or a tablespace that is "".
func alterDatabase(env *states.Env, s session, name, owner, tablespace string, recurse bool) states.Plan {
	var steps []func(host.Writer) error
	alter := "ALTER DATABASE " + identifier(name)
	setOwner := alter + clause("OWNER TO", identifier, owner)
	if owner != "" && recurse {
		steps = append(steps, s.in(env, name).running(env, together(setOwner, handOver(owner))...))
	} else if owner != "" {
		steps = append(steps, s.running(env, setOwner))
	}
	if tablespace != "" {
		steps = append(steps, s.running(env, alter+" SET TABLESPACE "+identifier(tablespace)))
	}
	return database.Change{
		Predicted: "Database " + name + " exists, but parameters need to be changed",
		Done:      "Parameters for database " + name + " have been changed",
		Failed:    "Failed to change parameters for database " + name,
		Changes:   value.NewDict(name, "Parameters changed"),
		Apply: func(w host.Writer) error {
			for _, step := range steps {
				if err := step(w); err != nil {
					return err
				}
			}
			return nil
		},
	}.Plan()
}

// handOver gives a role the schemas, tables, views, sequences and routines of the current database.
// It passes over those of the system and of extensions, and sequences that follow their table.
func handOver(owner string) string {
	return generated(`WITH schemas AS (
			SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname !~ '^pg_' AND nspname <> 'information_schema'
		), objects AS (
			SELECT oid, 'pg_namespace'::regclass AS catalog, 'SCHEMA ' || quote_ident(nspname) AS target FROM schemas
			UNION ALL SELECT oid, 'pg_class', 'TABLE ' || oid::regclass FROM pg_catalog.pg_class
				WHERE relkind IN ('r', 'p', 'v', 'm', 'f', 'S') AND relnamespace IN (SELECT oid FROM schemas)
				AND NOT (relkind = 'S' AND oid IN (SELECT objid FROM pg_catalog.pg_depend
					WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i')))
			UNION ALL SELECT oid, 'pg_proc', 'ROUTINE ' || oid::regprocedure FROM pg_catalog.pg_proc
				WHERE pronamespace IN (SELECT oid FROM schemas)
		)
		SELECT 'ALTER ' || target || ' OWNER TO ' || ` + literal(identifier(owner)) + ` FROM objects o
		WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_depend
			WHERE classid = catalog AND objid = o.oid AND deptype = 'e')`)
}

func dropDatabase(env *states.Env, s session, name string) (states.Plan, error) {
	databases, err := s.list(env, databasesQuery)
	if err != nil || databases.row(name) == nil {
		return notPresent("Database", name), err
	}
	// From version 13 on, the server ends the sessions itself, and only once it knows that it can drop the database.
	const canForce = "pg_catalog.current_setting('server_version_num')::int >= 130000"
	endSessions := "SELECT pg_catalog.pg_terminate_backend(pid) FROM pg_catalog.pg_stat_activity WHERE datname = " +
		literal(name) + " AND pid <> pg_catalog.pg_backend_pid() AND NOT " + canForce
	drop := generated("SELECT " + literal("DROP DATABASE "+identifier(name)) +
		" || CASE WHEN " + canForce + " THEN ' WITH (FORCE)' ELSE '' END")
	return removal("Database", name, s.running(env, endSessions, drop)), nil
}
