package postgres

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/database"
	"formula/states/internal/shared/tool"
)

func init() {
	state("postgres_cluster.present", "Makes a cluster with Debian's pg_createcluster, and does not start it.",
		checkCluster)
	state("postgres_cluster.absent", "Stops a cluster and deletes its data, with pg_dropcluster.", checkNoCluster)
	const needed = "pg_createcluster"
	states.RegisterFunction("postgres.cluster_list", "Returns Debian's clusters, as VERSION/NAME.", listClusters).
		Needs(needed)
	states.RegisterFunction("postgres.cluster_exists", "Says whether a cluster exists.", clusterExists).Needs(needed)
}

type clusterName struct {
	Version string `arg:",required"`
	Name    string `default:"main"`
}

func (c clusterName) String() string { return c.Version + "/" + c.Name }

type clusterState struct {
	clusterName
	Port             any
	Encoding         string
	Locale           string
	Datadir          string
	AllowGroupAccess bool
	DataChecksums    bool
	WALSegsize       string
}

type clustersKey struct{}

// clusters returns each cluster's port, status, user, datadir and log. They must not be changed.
func clusters(env *states.Env) (*value.Dict, error) {
	return states.Fact(env.Run, clustersKey{}, func() (*value.Dict, error) {
		printed, err := tool.Tool{Timeout: database.QuestionLimit}.Output(env, "pg_lsclusters", "--no-header")
		all := value.NewDict()
		for line := range strings.Lines(printed) {
			words := strings.Fields(line)
			if len(words) < 7 {
				continue
			}
			port, _ := strconv.Atoi(words[2]) // a broken cluster has none
			last := len(words) - 1
			all.Set(words[0]+"/"+words[1], value.NewDict("port", port, "status", words[3], "user", words[4],
				"datadir", strings.Join(words[5:last], " "), "log", words[last]))
		}
		return all, err
	})
}

func listClusters(env *states.Env, a *struct{ Verbose bool }) (any, error) {
	all, err := clusters(env)
	if a.Verbose {
		return all.DeepCopy(), err
	}
	return value.ListOf(all.Names()), err
}

func clusterExists(env *states.Env, a *clusterName) (any, error) {
	all, err := clusters(env)
	return all.Has(a.String()), err
}

func checkCluster(env *states.Env, a *clusterState) (states.Plan, error) {
	all, err := clusters(env)
	if err != nil {
		return states.Plan{}, err
	}
	tool.DropFalse(&a.Locale, &a.Encoding, &a.Datadir, &a.WALSegsize)
	id, port := a.String(), value.Str(a.Port)
	if current := all.Child(id); current != nil {
		otherPort := value.Truth(a.Port) && port != value.Str(current.Get("port"))
		otherFolder := a.Datadir != "" && filepath.Clean(a.Datadir) != filepath.Clean(current.Text("datadir"))
		if otherPort || otherFolder {
			return states.Plan{}, unchangeable("Cluster", id)
		}
		return states.Settled("Cluster %s is already present", id), nil
	}
	argv := slices.Concat(
		[]string{"pg_createcluster"},
		tool.FlagIf(value.Truth(a.Port), "--port", port),
		tool.FlagIf(a.Locale != "", "--locale", a.Locale),
		tool.FlagIf(a.Encoding != "", "--encoding", a.Encoding),
		tool.FlagIf(a.Datadir != "", "--datadir", a.Datadir),
		[]string{"--", a.Version, a.Name},
		tool.FlagIf(a.AllowGroupAccess, "--allow-group-access"),
		tool.FlagIf(a.DataChecksums, "--data-checksums"),
		tool.FlagIf(a.WALSegsize != "", "--wal-segsize", a.WALSegsize),
	)
	return database.Change{
		Predicted: "Cluster " + id + " is set to be created",
		Done:      "The cluster " + id + " has been created",
		Failed:    "Failed to create cluster " + id,
		Changes:   value.NewDict(id, "Present"),
		Apply:     runningToTheEnd(env, argv...),
	}.Plan(), nil
}

func checkNoCluster(env *states.Env, a *clusterName) (states.Plan, error) {
	all, err := clusters(env)
	if err != nil || !all.Has(a.String()) {
		return notPresent("Cluster", a.String()), err
	}
	return database.Change{
		Predicted: "Cluster " + a.String() + " is set to be removed",
		Done:      "Cluster " + a.String() + " has been removed",
		Failed:    "Failed to remove cluster " + a.String(),
		Changes:   value.NewDict(a.Name, "Absent"),
		Apply:     runningToTheEnd(env, "pg_dropcluster", "--stop", "--", a.Version, a.Name),
	}.Plan(), nil
}

// runningToTheEnd returns a step that an interrupt does not stop, since half a cluster would count as a whole one.
func runningToTheEnd(env *states.Env, argv ...string) func(host.Writer) error {
	return func(w host.Writer) error {
		_, err := tool.Tool{Transaction: true}.Do(env, w, argv...)
		return err
	}
}
