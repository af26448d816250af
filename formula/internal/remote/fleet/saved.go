package fleet

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"formula/formula/internal/input/config"
	"formula/formula/internal/remote/roster"
	"formula/formula/internal/remote/rpc"
	"formula/jinja/value"
	"formula/jinja/yaml"
)

const (
	// savedHeader begins a file of saved grains, and gives the version of its format.
	savedHeader = "# formula grains 1\n"
	// interfacesKey holds what network.interfaces gave. It is no grain, but templates read addresses from it as often.
	interfacesKey = "__interfaces__"
)

// Saved is a host as a file of grains describes it, for a review that logs in nowhere.
type Saved struct {
	Grains *value.Dict
	// Interfaces is nil in a file that a person wrote. Such a file's grains are laid over this machine's.
	Interfaces *value.Dict
}

// SaveGrains writes a host's grains to ID.yaml in a folder, and returns the file's path.
func (f *Fleet) SaveGrains(ctx context.Context, host *roster.Host, folder string) (string, error) {
	saved, err := f.describe(ctx, host)
	if err != nil {
		return "", err
	}
	saved.Grains.Delete("pid") // it would change the file at every save
	saved.Grains.Set(interfacesKey, saved.Interfaces)
	layout := yaml.DumpOptions{Flow: yaml.Block, SortOrdered: true, Width: -1}
	text, err := yaml.Dump(value.Unaliased(saved.Grains), layout)
	if err != nil {
		return "", err
	}
	name := FileName(host.ID) + ".yaml"
	path := filepath.Join(folder, name)
	draft := filepath.Join(folder, "."+name+".new") // so that a full disk leaves the last one whole
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(savedHeader+text), 0o666); err != nil {
		return "", err
	}
	return path, os.Rename(draft, path)
}

// FileName spells an ID so that it names one visible file in a folder. url.PathUnescape reads it back.
func FileName(id string) string {
	name := strings.NewReplacer("%", "%25", "/", "%2F").Replace(id)
	if rest, hidden := strings.CutPrefix(name, "."); hidden {
		return "%2E" + rest
	}
	return name
}

func (f *Fleet) describe(ctx context.Context, host *roster.Host) (*Saved, error) {
	s, err := f.Start(ctx, host, Visit{purpose: forGrains, Last: true})
	if err != nil {
		return nil, err
	}
	defer s.End()
	var saved Saved
	saved.Grains, err = s.callForDict("grains.items")
	if err == nil {
		saved.Interfaces, err = s.callForDict("network.interfaces")
	}
	return &saved, err
}

func (s *Session) callForDict(function string) (*value.Dict, error) {
	outcome := s.Call(Job{Function: function})
	answer, _ := outcome.Return.(*value.Dict)
	return answer.Copy(), maskError(outcome.Err, s.masker())
}

// UseSaved makes the fleet's hosts those of the ID.yaml files in a folder. It then logs in nowhere: what a host
// would be asked is worked out on this machine, with that host's grains. Call it before Open.
func (f *Fleet) UseSaved(folder string) error {
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	f.saved = map[*roster.Host]*Saved{}
	for _, file := range files {
		ending := filepath.Ext(file.Name())
		if file.IsDir() || ending != ".yaml" && ending != ".yml" || strings.HasPrefix(file.Name(), ".") {
			continue
		}
		grains, err := config.ReadMapping(filepath.Join(folder, file.Name()))
		if err != nil {
			return err
		}
		id := strings.TrimSuffix(file.Name(), ending)
		if unescaped, err := url.PathUnescape(id); err == nil {
			id = unescaped
		}
		saved := &Saved{Grains: grains, Interfaces: grains.Child(interfacesKey)}
		grains.Delete(interfacesKey)
		grains.Set("id", id) // the file's name decides, so that a copy stands for a new host
		host := &roster.Host{Fields: roster.Fields{ID: id, Grains: grains}}
		f.Roster = append(f.Roster, host)
		f.saved[host] = saved
	}
	if len(f.Roster) == 0 {
		return fmt.Errorf("%s has no ID.yaml; 'formula grains --roster FILE --to %s' saves them", folder, folder)
	}
	return nil
}

// standIn is formula in this process, in the place of that on a saved host.
type standIn struct {
	requests *io.PipeWriter
	replies  *io.PipeReader
}

func startStandIn() (standIn, *bufio.Reader) {
	asked, requests := io.Pipe()
	replies, answers := io.Pipe()
	go func() { answers.CloseWithError(rpc.Serve(context.Background(), asked, answers)) }()
	return standIn{requests, replies}, bufio.NewReader(replies)
}

func (s standIn) Close() {
	_ = s.requests.Close() // a pipe's Close does not fail
	_ = s.replies.Close()
}

func (s standIn) Kill(error) { s.Close() }

func (s standIn) Fail(err error) error {
	s.Close()
	return err
}
