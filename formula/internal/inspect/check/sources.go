package check

import (
	"slices"
	"strings"

	"formula/formula/internal/engine/compile"
	"formula/formula/internal/inspect"
	"formula/jinja/diag"
	"formula/jinja/value"
	"formula/states"
)

func (c *checker) checkSources(chunk *compile.Chunk, sources []states.Source) {
	env := chunk.Env(c.Env)
	for _, source := range sources {
		if len(source.URLs) == 0 ||
			slices.ContainsFunc(source.URLs, func(url string) bool { return mayExist(env, url) }) {
			continue
		}
		last := source.URLs[len(source.URLs)-1]
		p := place{inspect.Origin(chunk, argumentWith(chunk, last)), chunk, last}
		suggestion := c.suggest(func() string { return nearFile(env, last) })
		if len(source.URLs) == 1 {
			c.report(missingSource, p, "%s is not in the file roots%s", last, suggestion)
		} else {
			const format = "none of the %d sources is in the file roots; the last is %s%s"
			c.report(missingSource, p, format, len(source.URLs), last, suggestion)
		}
	}
}

// argumentWith names the argument in which a URL is written.
func argumentWith(chunk *compile.Chunk, url string) string {
	for _, name := range slices.Concat([]string{"source"}, chunk.Low.Names()) {
		if strings.Contains(value.Str(chunk.Low.Get(name)), url) {
			return name
		}
	}
	return "source"
}

// mayExist is true of any URL but salt://, since only the real host can tell.
func mayExist(env *states.Env, url string) bool {
	saltenv, name, isServed := states.ParseSaltURL(url, env.Saltenv)
	if !isServed {
		return true
	}
	if _, err := env.Files.Find(saltenv, name); err == nil {
		return true
	}
	below, _ := env.Files.List(saltenv, strings.TrimRight(name, "/"))
	return len(below) > 0
}

func nearFile(env *states.Env, url string) string {
	saltenv, name, _ := states.ParseSaltURL(url, env.Saltenv)
	top, _, _ := strings.Cut(name, "/")
	files, _ := env.Files.List(saltenv, top)
	var urls []string
	for _, file := range files {
		urls = append(urls, "salt://"+file.Name)
	}
	return diag.DidYouMean("salt://"+name, urls)
}
