package result

import "formula/jinja/value"

// HostStatus is what became of one host of a rollout. Reports for programs hold these words.
type HostStatus string

// The statuses of a host.
const (
	HostUnchanged HostStatus = "unchanged"
	HostChanged   HostStatus = "changed"
	// HostDrifted is a host that would change, in test mode.
	HostDrifted HostStatus = "drifted"
	// HostFailed is a host that was reached, and whose states did not compile, failed or were cut off.
	HostFailed      HostStatus = "failed"
	HostUnreachable HostStatus = "unreachable"
	// HostUntouched is a host whose turn did not come.
	HostUntouched HostStatus = "untouched"
)

// Host is what became of one host.
type Host struct {
	ID     string
	Status HostStatus
	// Returns are its states' results in Salt's shape. With Err, they are those that had finished, if any.
	Returns *value.Dict
	// Err says why its run did not start, or did not come to its end.
	Err error
}

// NewHost gives a host the status that its results call for.
func NewHost(id string, returns *value.Dict, test bool) *Host {
	host := &Host{ID: id, Status: HostUnchanged, Returns: returns}
	for _, tag := range returns.Names() {
		state := FromReturn(tag, returns.Child(tag))
		switch {
		case state.Status.Value() == false:
			host.Status = HostFailed
			return host
		case state.Changed() && test:
			host.Status = HostDrifted
		case state.Changed():
			host.Status = HostChanged
		}
	}
	return host
}

// Rollout is what became of a run on several hosts.
type Rollout struct {
	Hosts []*Host // in the roster's order
	Test  bool
	// ID is that of the run in the history of each host that it changed.
	ID string
	// Stopped says why some hosts were not touched.
	Stopped string
}

// IDs lists the hosts that have a status.
func (r *Rollout) IDs(status HostStatus) []string {
	ids := []string{}
	for _, host := range r.Hosts {
		if host.Status == status {
			ids = append(ids, host.ID)
		}
	}
	return ids
}

// Rendering is heard by a controller when a host has its pillar, and begins to render its states.
type Rendering struct{}
