package file

import (
	"encoding/base64"
	"errors"
	"strings"

	"formula/jinja/bind"
	"formula/jinja/merge"
	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func init() {
	states.Register(states.Spec[decodeArgs]{
		Name:  "file.decode",
		Doc:   "Writes a file from base64 text, given inline or in pillar.",
		Check: checkDecode,
		Manages: func(env *states.Env, args *decodeArgs) states.Managed {
			return managesPath(env, args.Name, states.WholeFile)
		},
	})
}

type decodeArgs struct {
	Name           string `arg:",required"`
	EncodedData    string
	ContentsPillar string
	EncodingType   bind.Ignored
	Checksum       string `default:"md5"`
}

func checkDecode(env *states.Env, args *decodeArgs) (states.Plan, error) {
	content, err := args.content(env)
	if err != nil {
		return states.Plan{}, err
	}
	wanted, err := content.Digest(args.Checksum)
	if err != nil {
		return states.Plan{}, err
	}
	path := localPath(env, args.Name)
	changes := value.NewDict("old", nil, "new", wanted)
	var predicted *value.Dict
	if isFile(env.Host, path) {
		old, err := digestOf(env.Host, path, args.Checksum)
		if err != nil || old == wanted {
			return states.Settled("File is in the correct state."), err
		}
		predicted = with(changes, "old", old)
	}
	return states.Predict("File is set to be updated.", predicted, func(w host.Writer) (states.Result, error) {
		return done(content.SaveAs(w, path, host.Attributes{}), changes, "File was updated.")
	}), nil
}

func (d *decodeArgs) content(env *states.Env) (*source.File, error) {
	text := d.EncodedData
	if (text == "") == (d.ContentsPillar == "") {
		return nil, errors.New("Specify either the 'encoded_data' or 'contents_pillar' argument.")
	}
	if text == "" {
		found, ok := merge.Traverse(env.Pillar, d.ContentsPillar, ":")
		if !ok {
			return nil, errors.New("Pillar " + d.ContentsPillar + " does not exist")
		}
		if !value.Truth(found) {
			return nil, errors.New("Pillar " + d.ContentsPillar + " has no value")
		}
		if raw, ok := found.(value.Bytes); ok {
			found = string(raw)
		}
		text = value.Str(found)
	}
	decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	return source.Inline(string(decoded)), err
}
