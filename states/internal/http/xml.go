package http

import (
	"encoding/xml"

	"formula/jinja/value"
)

// element is XML without its attributes, which Salt leaves out too.
type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// decodeXML gives a dict for each child of the root.
func decodeXML(text string) (any, error) {
	var root element
	if err := xml.Unmarshal([]byte(text), &root); err != nil {
		return nil, err
	}
	items := value.NewList()
	for _, child := range root.Children {
		items.Append(child.asDict())
	}
	return items, nil
}

// asDict is content, but an element without children is its name and its text.
func (e element) asDict() any {
	if e.Children == nil {
		return value.NewDict(e.XMLName.Local, e.content())
	}
	return e.content()
}

// content is the element's text, or a dict of its children. A name that repeats has a list, in Salt's shape.
func (e element) content() any {
	switch {
	case e.Children == nil && e.Text == "":
		return nil
	case e.Children == nil:
		return e.Text
	}
	dict := value.NewDict()
	for _, child := range e.Children {
		name := child.XMLName.Local
		earlier, repeats := dict.LookupText(name)
		if list, isList := earlier.(*value.List); isList {
			list.Append(child.asDict())
		} else if repeats {
			dict.Set(name, value.NewList(earlier, child.asDict()))
		} else {
			dict.Set(name, child.content())
		}
	}
	return dict
}
