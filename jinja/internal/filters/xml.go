package filters

import (
	"errors"
	"strings"

	"formula/jinja/value"
)

func init() {
	addOn(asDict, "xml", "Writes a dict as XML: scalars become attributes, and dicts and lists become elements.", toXML)
}

type xmlWriter struct {
	strings.Builder
	walk    value.Walk
	escaper *strings.Replacer
}

func toXML(_ runtime, dict *value.Dict, _ *none) (any, error) {
	if dict.Len() == 0 {
		return nil, errors.New("an empty dict has no root element")
	}
	// A document has one root. Salt keeps the last.
	root := pairsOf(dict)[dict.Len()-1].(value.Tuple)
	if _, isList := root[1].(*value.List); isList {
		return nil, errors.New("the root element cannot be a list")
	}
	w := &xmlWriter{escaper: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")}
	w.WriteString("<?xml version=\"1.0\" ?>\n")
	w.element(value.Str(root[0]), root[1], "")
	return value.Markup(w.String()), nil
}

func (w *xmlWriter) element(tag string, content any, margin string) {
	w.walk.Enter(0)
	defer w.walk.Leave()
	if w.Len() > value.MaxBytes {
		value.Abort(value.ErrTooLong)
	}
	switch content := content.(type) {
	case *value.List:
		for _, item := range content.Items {
			w.element(tag, item, margin)
		}
	case *value.Dict:
		w.parent(tag, content, margin)
	case nil:
		value.Abort(errors.New("the element '" + tag + "' is None, which has no form in XML"))
	default:
		if text := value.Str(content); text == "" {
			w.WriteString(margin + "<" + tag + "/>\n")
		} else {
			w.WriteString(margin + "<" + tag + ">" + w.escaper.Replace(text) + "</" + tag + ">\n")
		}
	}
}

func (w *xmlWriter) parent(tag string, content *value.Dict, margin string) {
	w.WriteString(margin + "<" + tag)
	children := value.NewDict()
	for key, item := range content.All() {
		switch item.(type) {
		case *value.Dict, *value.List:
			children.Set(key, item)
		default:
			w.WriteString(" " + value.Str(key) + `="` + w.escaper.Replace(value.Str(item)) + `"`)
		}
	}
	if children.Len() == 0 {
		w.WriteString("/>\n")
		return
	}
	w.WriteString(">\n")
	for key, item := range children.All() {
		w.element(value.Str(key), item, margin+" ")
	}
	w.WriteString(margin + "</" + tag + ">\n")
}
