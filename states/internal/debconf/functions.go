package debconf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
	"formula/states/internal/shared/tool"
)

type answer struct {
	Package  string `arg:",required"`
	Question string `arg:",required"`
	Type     string `arg:",required"`
	Value    string `arg:",required"`
	More     []any  `arg:",rest"`
}

type showArgs struct {
	Name string `arg:",required"`
}

type selectionsArgs struct {
	Fetchempty bool `default:"true"`
}

type fileArgs struct {
	Path    string `arg:",required"`
	Saltenv string
	source.Templating
	Extra *value.Dict `arg:",extra"`
}

// templateArgs are fileArgs in another order.
type templateArgs struct {
	Path string `arg:",required"`
	source.Templating
	Saltenv string
	Extra   *value.Dict `arg:",extra"`
}

func init() {
	states.RegisterFunction("debconf.get_selections", "Returns every package's answers.",
		func(env *states.Env, a *selectionsArgs) (any, error) { return selections(env, a.Fetchempty) })
	states.RegisterFunction("debconf.show", "Returns a package's answers, or None.", show)
	states.RegisterAction("debconf.set", "Answers one question.", set)
	states.RegisterAction("debconf.set_file", "Answers the questions in a file.", setFile)
	states.RegisterAction("debconf.set_template", "Answers the questions in a template.", setTemplate)
}

func show(env *states.Env, a *showArgs) (any, error) {
	all, err := selections(env, true)
	return all.Get(a.Name), err
}

func set(env *states.Env, w host.Writer, a *answer) (any, error) {
	a.Value = strings.Join(append([]string{a.Value}, value.Strs(a.More)...), " ")
	return true, a.save(env, w)
}

func setFile(env *states.Env, w host.Writer, a *fileArgs) (any, error) {
	inSaltenv := *env
	inSaltenv.Saltenv = cmp.Or(a.Saltenv, env.Saltenv)
	err := loadFile(&inSaltenv, w, a.Path, a.Templating)
	if _, missing := errors.AsType[*source.NotFoundError](err); missing {
		return false, nil
	}
	return true, err
}

func setTemplate(env *states.Env, w host.Writer, a *templateArgs) (any, error) {
	return setFile(env, w, &fileArgs{Path: a.Path, Saltenv: a.Saltenv, Templating: a.Templating})
}

type answersKey struct{}

func answers(env *states.Env) ([]answer, error) {
	return states.Fact(env.Run, answersKey{}, func() (found []answer, err error) {
		if env.Host.Which("debconf-get-selections") == "" {
			return nil, errors.New("reading debconf's answers needs the package debconf-utils")
		}
		out, err := env.Host.Output(env.Context, "debconf-get-selections")
		for line := range strings.SplitSeq(out, "\n") {
			if cells := strings.SplitN(line, "\t", 4); len(cells) == 4 && !strings.HasPrefix(line, "#") {
				found = append(found, answer{Package: cells[0], Question: cells[1], Type: cells[2], Value: cells[3]})
			}
		}
		return found, err
	})
}

func selections(env *states.Env, withEmpty bool) (*value.Dict, error) {
	found, err := answers(env)
	byPackage := value.NewDict()
	for _, a := range found {
		if a.Value == "" && !withEmpty {
			continue
		}
		if !byPackage.Has(a.Package) {
			byPackage.Set(a.Package, value.NewList())
		}
		byPackage.Get(a.Package).(*value.List).Append(value.NewList(a.Question, a.Type, a.Value))
	}
	return byPackage, err
}

func (a *answer) save(env *states.Env, w host.Writer) error {
	line := strings.TrimRight(strings.Join([]string{a.Package, a.Question, a.Type, a.Value}, " "), "\n")
	if strings.Contains(line, "\n") {
		return fmt.Errorf("the answer to %s has more than one line", a.Question)
	}
	return load(env, w, line+"\n")
}

// load passes answers on stdin, since they are often passwords.
func load(env *states.Env, w host.Writer, lines string) error {
	_, err := tool.Tool{Stdin: lines, Transaction: true}.Do(env, w, "debconf-set-selections")
	return err
}

func loadFile(env *states.Env, w host.Writer, url string, templating source.Templating) error {
	file, err := source.Fetch(env, source.Request{URL: url})
	if err != nil {
		return err
	}
	file, err = templating.Render(env, file, nil)
	if err != nil {
		return err
	}
	content, err := file.Read()
	if err != nil {
		return err
	}
	return load(env, w, strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n"))
}
