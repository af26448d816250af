package states

// SiteFunction finds a function of a site's own Python of some kind: "pillar" and "rooms.ext_pillar" for
// _pillar/rooms.py, "sdb" and "folder.get" for _sdb/folder.py. It returns nil and no error if the site has none.
// As in Salt, it comes before a built-in of the same name.
func (e *Env) SiteFunction(kind, name string) (*Function, error) {
	find := Kept[SiteCode](e.Run).Find
	if find == nil {
		return nil, nil
	}
	return find(e, kind, name)
}

// SaltPlugin is like SiteFunction, for a renderer, external pillar or sdb driver that formula lacks.
// It returns nil unless the run may hand such things to the host's Salt.
func (e *Env) SaltPlugin(kind, name string) *Function {
	inSalt := Kept[SiteCode](e.Run).InSalt
	if inSalt == nil {
		return nil
	}
	return inSalt(kind, name)
}

// SiteCode is kept in a run (see Kept) by whoever can run the site's Python.
type SiteCode struct {
	Find   func(env *Env, kind, name string) (*Function, error)
	InSalt func(kind, name string) *Function
}

// SaltFunctions makes "__salt__" a second name of the variable "salt", as its value in a Document's Context.
type SaltFunctions struct{}
