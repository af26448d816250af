package archive

import (
	"errors"

	"formula/jinja/value"
	"formula/states"
	"formula/states/host"
	"formula/states/internal/shared/source"
)

func (x *extraction) apply(w host.Writer) (states.Result, error) {
	result := states.Changed(value.NewDict(), "%s extracted to %s%s", source.Redact(x.url), x.folder, x.reason)
	if err := x.tryReading(); err != nil {
		return result, err
	}
	if err := x.makeWay(w, result.Changes); err != nil {
		return result, err
	}
	_, err := w.Stat(x.folder)
	isNew := err != nil
	if err := w.MakeDirs(x.folder, host.Attributes{UID: x.owner.UID}); err != nil {
		return result, err
	}
	restore := x.noteSystemFolders(w)
	names, err := x.extract(w)
	if err := errors.Join(err, restore()); err != nil {
		if isNew {
			err = errors.Join(err, w.RemoveAll(x.folder))
		}
		return result, err
	}
	strays, err := x.wronglyOwned()
	if strays != nil {
		result.Changes.Set("updated ownership", true)
	}
	if isNew {
		result.Changes.Set("directories_created", value.NewList(x.folder))
	}
	result.Changes.Set("extracted_files", value.ListOf(trimmed(names, x.TrimOutput, x.format == "zip")))
	return result, errors.Join(err, x.chown(w, strays), x.recordExtraction(w))
}

// tryReading finds a damaged member or a wrong password before anything changes. Listing a tar has done so already.
func (x *extraction) tryReading() error {
	switch {
	case x.usesUnzip():
		_, err := x.unzipCommand(x.folder, nil, nil)
		return err
	case x.format == "zip":
		return x.verify()
	}
	return nil
}

func (x *extraction) extract(w host.Writer) (names []string, err error) {
	excluded := commaSeparated(x.Excludes)
	if x.usesTar() {
		return x.run(w, host.Command{Argv: x.tarCommand("xv", x.options), Dir: x.folder, Edits: x.memberPaths()})
	}
	if x.usesUnzip() {
		options := x.options
		if !hasUnzipLetter(options, "n") && !hasUnzipLetter(options, "o") {
			options = append([]string{"-o"}, options...) // or it would ask about each file that is there
		}
		argv, err := x.unzipCommand(x.folder, options, excluded)
		if err != nil {
			return nil, err
		}
		return x.run(w, host.Command{Argv: argv, Edits: x.memberPaths()})
	}
	names, err = x.unpack(w, x.folder, x.expected, x.format == "tar" || x.ExtractPerms, excluded)
	if err == nil && names == nil {
		err = errors.New("No files were extracted from " + source.Redact(x.url))
	}
	return names, err
}
