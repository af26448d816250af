package cmd

import (
	"cmp"
	"slices"
	"strings"

	"formula/states"
	"formula/states/internal/shared/tool"
)

// variables returns the command's changes to the environment. Later ones win.
func (o *Options) variables(env *states.Env, runas string) ([]string, error) {
	pairs := tool.Variables(env, runas, o.Shell, o.ResetSystemLocale)
	given, err := tool.EnvPairs(o.Env)
	if err != nil {
		return nil, err
	}
	for _, pair := range given {
		// Salt keeps these two true to the user, whatever env says.
		if runas == "" || !strings.HasPrefix(pair, "HOME=") && !strings.HasPrefix(pair, "USER=") {
			pairs = append(pairs, pair)
		}
	}
	if o.PrependPath != "" {
		path := cmp.Or(lastValue(pairs, "PATH="), env.Host.Getenv("PATH"), "/usr/bin:/bin")
		pairs = append(pairs, "PATH="+o.PrependPath+":"+path)
	}
	return pairs, nil
}

func lastValue(pairs []string, prefix string) string {
	for _, pair := range slices.Backward(pairs) {
		if text, ok := strings.CutPrefix(pair, prefix); ok {
			return text
		}
	}
	return ""
}
