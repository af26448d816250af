package states

import "formula/jinja/value"

// Managed is what a state declares about itself, from its arguments alone. Tools read it in place of guessing from the
// state's name, clean spares its paths, and parallel states that share a path or a resource take turns.
type Managed struct {
	Paths []Path
	// Resources name what else it reads and writes back, such as "packages", "accounts" or "crontab of root".
	Resources []string
	// Sources are what it reads its content from.
	Sources []Source
	// Functions are the execution functions that it will call by name, as module.run does.
	Functions []string
}

// Path is a path on the host, and what a state makes of it.
type Path struct {
	Name string
	Use  Use
}

// Use is what a state makes of a path.
type Use int

// The uses.
const (
	EditedFile Use = iota // a file of which the state decides only a part, or only the attributes
	WholeFile             // a file whose whole content the state decides
	Folder                // a folder, whatever it holds
	Tree                  // a folder that the state fills, as from an archive or a repository
	Link                  // a symbolic or a hard link
	Absent                // nothing
)

// Source is a URL or a path that a state reads.
type Source struct {
	URLs      []string    // the first that exists is used
	IsFolder  bool        // all files below it are read
	Engine    string      // what renders it, such as "jinja"; "" if it is no template
	Variables *value.Dict // what the template sees, beside salt, grains, pillar and opts
}

// ManagesPath is the declaration of a state that has one path and nothing else.
func ManagesPath(name string, use Use) Managed { return Managed{Paths: []Path{{name, use}}} }

// ManagesResource is the declaration of a state that has one resource and nothing else.
func ManagesResource(name string) Managed { return Managed{Resources: []string{name}} }
