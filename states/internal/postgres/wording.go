package postgres

import (
	"fmt"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
)

// notPresent is the plan of an absent state that has nothing to do. The kind is a word such as "Database".
func notPresent(kind, name string) states.Plan {
	return states.Settled("%s %s is not present, so it cannot be removed", kind, name)
}

// unchangeable is the error of an object that would have to be made anew.
func unchangeable(kind, name string) error {
	return fmt.Errorf("%s %s has wrong parameters which couldn't be changed on fly.", kind, name)
}

// removal is the plan of an absent state that has something to do.
func removal(kind, name string, apply func(host.Writer) error) states.Plan {
	subject := kind + " " + name
	return database.Change{
		Predicted: subject + " is set to be removed",
		Done:      subject + " has been removed",
		Failed:    subject + " failed to be removed",
		Changes:   value.NewDict(name, "Absent"),
		Apply:     apply,
	}.Plan()
}
