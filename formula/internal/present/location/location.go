// Package location names a source line in the same way in every report.
package location

import (
	"os"
	"path/filepath"

	"formula/jinja/diag"
)

// Place is a line of a source file. A nil one is what no file says.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Of returns the place of a position, or nil if it has no file.
func Of(at diag.Position) *Place {
	if at.File == "" {
		return nil
	}
	return &Place{Short(at).File, max(at.Line, 1)}
}

func (p *Place) String() string {
	if p == nil {
		return ""
	}
	return diag.Position{File: p.File, Line: p.Line}.String()
}

// Short returns a position with its file relative to the working directory, if it lies below that.
func Short(at diag.Position) diag.Position {
	folder, _ := os.Getwd() // without one, paths stay whole
	if relative, err := filepath.Rel(folder, at.File); err == nil && filepath.IsLocal(relative) {
		at.File = relative
	} else if at.File != "" {
		at.File = filepath.Clean(at.File)
	}
	return at
}
