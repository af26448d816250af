package mysql

import (
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

func init() {
	state("mysql_database.present", "Makes a MySQL database, and sets its default character set.", checkDatabase)
	state("mysql_database.absent", "Drops a MySQL database.", checkNoDatabase)
	action("mysql.db_create", "Creates a database.", func(env *states.Env, a *databaseState) (states.Plan, error) {
		_, exists, err := a.session(env).databaseNamed(env, a.Name)
		if err != nil || exists {
			return states.Plan{}, err
		}
		return checkDatabase(env, a)
	})
	action("mysql.alter_db", "Sets a database's default character set.",
		func(env *states.Env, a *databaseState) (states.Plan, error) {
			return states.Predict("", nil, func(w host.Writer) (states.Result, error) {
				return states.Result{}, a.session(env).running(env, "ALTER DATABASE "+a.definition())(w)
			}), nil
		})
	action("mysql.db_remove", "Drops a database.", checkNoDatabase)
	database.Ask("mysql.db_list", "Returns the names of the databases.", database.EmptyList, listDatabases)
	database.Ask("mysql.db_exists", "Says whether a database exists.", database.False,
		func(env *states.Env, a *named) (any, error) {
			_, exists, err := a.session(env).databaseNamed(env, a.Name)
			return exists, err
		})
	database.Ask("mysql.db_get", "Returns a database's character set and collation.", database.EmptyList, getDatabase)
	database.Ask("mysql.db_tables", "Returns a database's tables, or False if it is missing.",
		database.False, listTables)
}

type databaseState struct {
	Name         string `arg:",required"`
	CharacterSet string
	Collate      string
	login
}

func (a *databaseState) definition() string {
	return identifier(a.Name) + clause("CHARACTER SET", a.CharacterSet) + clause("COLLATE", a.Collate)
}

// defaults are what a database's new tables get.
type defaults struct{ characterSet, collation string }

// databaseList is the databases that a login can see.
type databaseList struct {
	names       []string
	defaults    map[string]defaults
	ignoresCase bool
}

type databasesKey struct{ session }

func (s session) databases(env *states.Env) (databaseList, error) {
	return states.Fact(env.Run, databasesKey{s}, func() (databaseList, error) {
		found, err := s.askOne(env, "SELECT schema_name, default_character_set_name, default_collation_name, "+
			"@@lower_case_table_names FROM information_schema.schemata ORDER BY CAST(schema_name AS BINARY)")
		list := databaseList{names: found.firstColumn(), defaults: map[string]defaults{}}
		for _, row := range found.rows {
			list.ignoresCase = text(row[3]) != "0"
			list.defaults[list.spelling(text(row[0]))] = defaults{text(row[1]), text(row[2])}
		}
		return list, err
	})
}

func (l databaseList) spelling(name string) string {
	if l.ignoresCase {
		return strings.ToLower(name)
	}
	return name
}

func (s session) databaseNamed(env *states.Env, name string) (defaults, bool, error) {
	list, err := s.databases(env)
	found, exists := list.defaults[list.spelling(name)]
	return found, exists, err
}

// differs compares names of character sets or collations. Newer servers say utf8mb3 where they were told utf8.
func differs(wanted, current string) bool {
	plain := func(name string) string { return strings.Replace(strings.ToLower(name), "utf8mb3", "utf8", 1) }
	return wanted != "" && plain(wanted) != plain(current)
}

func checkDatabase(env *states.Env, a *databaseState) (states.Plan, error) {
	s := a.session(env)
	before, exists, err := s.databaseNamed(env, a.Name)
	if err != nil {
		return states.Plan{}, err
	}
	if !exists {
		return database.Change{
			Predicted: "Database " + a.Name + " is not present and needs to be created",
			Done:      "The database " + a.Name + " has been created",
			Failed:    "Failed to create database " + a.Name,
			Changes:   value.NewDict(a.Name, "Present"),
			Apply:     s.running(env, "CREATE DATABASE IF NOT EXISTS "+a.definition()),
		}.Plan(), nil
	}

	comment := "Database " + a.Name + " is already present"
	otherSet := differs(a.CharacterSet, before.characterSet)
	// MariaDB puts the character set before a collation that suits several, such as uca1400_ai_ci.
	otherCollation := differs(a.Collate, before.collation) &&
		differs(before.characterSet+"_"+a.Collate, before.collation)
	if !otherSet && !otherCollation {
		return states.Settled("%s", comment), nil
	}
	if otherSet {
		comment = "Database character set " + a.CharacterSet + " != " + before.characterSet + " needs to be updated"
	}
	predicted := comment + "\nDatabase " + a.Name + " is going to be updated"
	if otherCollation {
		comment += fmt.Sprintf("\nDatabase collate %s != %s needs to be updated", a.Collate, before.collation)
		predicted = comment
	}
	alter := s.running(env, "ALTER DATABASE "+a.definition())
	return states.Predict(predicted, nil, func(w host.Writer) (states.Result, error) {
		if err := alter(w); err != nil {
			return states.Result{}, fmt.Errorf("Failed to update database %s (%w)", a.Name, err)
		}
		now, _, err := s.databaseNamed(env, a.Name)
		if err != nil {
			return states.Result{}, err
		}
		return states.Result{Comment: comment, Changes: before.changesTo(now)}, nil
	}), nil
}

func (before defaults) changesTo(now defaults) *value.Dict {
	changes := value.NewDict()
	if before.collation != now.collation {
		changes.Set("collate", value.NewDict("before", before.collation, "now", now.collation))
	}
	if before.characterSet != now.characterSet {
		changes.Set("character_set", value.NewDict("before", before.characterSet, "now", now.characterSet))
	}
	return changes
}

func checkNoDatabase(env *states.Env, a *named) (states.Plan, error) {
	s := a.session(env)
	_, exists, err := s.databaseNamed(env, a.Name)
	if err != nil || !exists {
		return states.Settled("Database %s is not present, so it cannot be removed", a.Name), err
	}
	if strings.EqualFold(a.Name, "mysql") {
		return states.Plan{}, fmt.Errorf("Unable to remove database %s: it holds the server's accounts", a.Name)
	}
	return database.Change{
		Predicted: "Database " + a.Name + " is present and needs to be removed",
		Done:      "Database " + a.Name + " has been removed",
		Failed:    "Unable to remove database " + a.Name,
		Changes:   value.NewDict(a.Name, "Absent"),
		Apply:     s.running(env, "DROP DATABASE "+identifier(a.Name)),
	}.Plan(), nil
}

func listDatabases(env *states.Env, a *login) (any, error) {
	list, err := a.session(env).databases(env)
	return value.ListOf(list.names), err
}

func getDatabase(env *states.Env, a *named) (any, error) {
	found, exists, err := a.session(env).databaseNamed(env, a.Name)
	if !exists {
		return value.NewDict(), err
	}
	return value.NewDict("character_set", found.characterSet, "collate", found.collation), nil
}

func listTables(env *states.Env, a *named) (any, error) {
	s := a.session(env)
	_, exists, err := s.databaseNamed(env, a.Name)
	if !exists {
		return false, err
	}
	found, err := s.askOne(env, "SHOW TABLES IN "+identifier(a.Name))
	return value.ListOf(found.firstColumn()), err
}
