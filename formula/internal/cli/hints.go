package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"formula/formula/internal/problem"
	"formula/states"
)

// explainOutcome adds the likely cause to a compile error, and gives one for a run of no states.
func explainOutcome(env *states.Env, compiled int, err error) error {
	isWrapped := env.Pillar.Child("parameters") != nil
	switch {
	case isWrapped && (err != nil || compiled == 0):
		return fmt.Errorf("%w\nThe pillar has a top-level 'parameters:' key, as a reclass class does. "+
			"A pillar file has no such wrapper: remove that line, and outdent what is under it",
			cmp.Or(err, errors.New("no state was compiled")))
	case err != nil:
		return withHints(env, err)
	case compiled > 0:
	case env.Pillar.Len() == 0:
		env.Log.Warn("No state was compiled. The pillar is empty, " +
			"and most formulas do nothing until it configures them: pass --pillar FILE.")
	default:
		env.Log.Warn("No state was compiled. Check that the pillar turns the formula on. Its top-level keys are: " +
			strings.Join(env.Pillar.Names(), ", "))
	}
	return nil
}

func withHints(env *states.Env, err error) error {
	for _, p := range problem.Split(err) {
		stem, isFileName := strings.CutSuffix(p.Name, ".sls")
		switch {
		case p.Kind == problem.EmptyInclude:
			err = fmt.Errorf("%w\n%s", err, roleHint(env, p.Name))
		case p.Kind == problem.MissingSLS && isFileName:
			name := strings.ReplaceAll(strings.TrimSuffix(stem, "/init"), "/", ".")
			err = fmt.Errorf("%w\nAn SLS goes by its name, not its file's: %s", err, strings.TrimLeft(name, "."))
		}
	}
	return err
}

// roleHint is for a formula whose top SLS includes one part for each role that pillar gives.
func roleHint(env *states.Env, sls string) string {
	hint := fmt.Sprintf("The include of '%s' is empty: the pillar gives this host none of the formula's roles.", sls)
	if given := env.Pillar.Child(sls); given.Len() > 0 {
		hint += fmt.Sprintf("\nUnder '%s' it has: %s.", sls, strings.Join(given.Names(), ", "))
	}
	all, _ := states.ListSLS(env.Files, cmp.Or(env.Opts.Text("saltenv"), "base")) // the hint can do without
	var roles []string
	for _, name := range all {
		role, isPart := strings.CutPrefix(name, sls+".")
		if isPart && !strings.Contains(role, ".") && !strings.HasPrefix(role, "_") {
			roles = append(roles, sls+":"+role)
		}
	}
	if len(roles) > 0 {
		hint += "\nAdd a role to the pillar. The formula's parts suggest " + strings.Join(roles, ", ")
	}
	return hint
}

// refuseKeywords catches salt-call's KEY=VALUE arguments. Taken for a target or an SLS, test=True would be a real run.
func refuseKeywords(command *cobra.Command, args []string) error {
	flagFor := map[string]string{
		"test":      "--test",
		"pillar":    "--set KEY:PATH=VALUE or --pillar FILE",
		"saltenv":   "--saltenv ENVIRONMENT",
		"pillarenv": "--pillarenv ENVIRONMENT",
	}
	if command.Flags().Lookup("pillar") == nil { // not a command about states
		return nil
	}
	for _, arg := range args {
		key, _, hasValue := strings.Cut(arg, "=")
		if !hasValue || !regexp.MustCompile(`^\w+$`).MatchString(key) {
			continue
		}
		way := "'formula call', which takes salt-call's command line"
		if command.Flags().Lookup(key) != nil {
			way = cmp.Or(flagFor[key], "--"+key)
		}
		// The value is left out, since pillar= may hold secrets.
		return fmt.Errorf("%s=... is salt-call's way to say it; with '%s', use %s", key, command.CommandPath(), way)
	}
	return nil
}

// refuseSaltCall catches a command line that begins as salt-call's do, with a function or with --local.
func refuseSaltCall(args []string) error {
	if len(args) == 0 {
		return nil
	}
	isFunction := strings.Contains(args[0], ".") && !strings.HasPrefix(args[0], "-")
	if isFunction || args[0] == "--local" {
		return fmt.Errorf("'%s' is no command of formula's; 'formula call' takes salt-call's command line", args[0])
	}
	return nil
}

// explainFlagError knows what other tools call a dry run.
func explainFlagError(command *cobra.Command, err error) error {
	unknown, isUnknown := errors.AsType[*pflag.NotExistError](err)
	dryRun := []string{"dry-run", "dryrun", "noop", "check", "n"}
	if isUnknown && slices.Contains(dryRun, unknown.GetSpecifiedName()) && command.Flags().Lookup("test") != nil {
		return fmt.Errorf("%w\nTo change nothing and see what would change, use --test", err)
	}
	return fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath())
}
