package ini

import (
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
)

type fileCall struct {
	FileName string `arg:",required"`
	syntax
}

type sectionCall struct {
	FileName string `arg:",required"`
	Section  string `arg:",required"`
	syntax
}

type optionCall struct {
	FileName string `arg:",required"`
	Section  string `arg:",required"`
	Option   string `arg:",required"`
	syntax
}

type setCall struct {
	FileName string `arg:",required"`
	Sections *value.Dict
	syntax
	NoSpaces bool
}

func init() {
	states.RegisterFunction("ini.get_ini", "Returns all the options of an INI file.", getINI)
	states.RegisterFunction("ini.get_section", "Returns the options of a section.", getSection)
	states.RegisterFunction("ini.get_option", "Returns the value of an option, or None.", getOption)
	states.RegisterAction("ini.set_option", "Sets options, and returns what changed.", setOption)
	states.RegisterAction("ini.remove_option", "Removes an option, and returns the value it had.", removeOption)
	states.RegisterAction("ini.remove_section", "Removes a section, and returns the options it had.", removeSection)
}

func getINI(env *states.Env, a *fileCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil {
		return nil, err
	}
	return f.tree(), nil
}

func getSection(env *states.Env, a *sectionCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil {
		return nil, err
	}
	return f.options(a.Section), nil
}

func getOption(env *states.Env, a *optionCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil {
		return nil, err
	}
	return f.options(a.Section).Get(a.Option), nil
}

func setOption(env *states.Env, w host.Writer, a *setCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil {
		return nil, err
	}
	f.noSpaces = a.NoSpaces
	changes, err := f.update(a.Sections, func(string, string, bool) {})
	if err != nil {
		return nil, err
	}
	return changes, f.save(w)
}

func removeOption(env *states.Env, w host.Writer, a *optionCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil {
		return nil, err
	}
	if before := f.remove(a.Section, a.Option); before != nil {
		return before, f.save(w)
	}
	return nil, nil
}

func removeSection(env *states.Env, w host.Writer, a *sectionCall) (any, error) {
	f, err := a.open(env, a.FileName)
	if err != nil || !f.has(a.Section) {
		return nil, err
	}
	options := f.options(a.Section)
	f.removeSection(a.Section)
	return options, f.save(w)
}
