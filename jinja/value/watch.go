package value

// Watcher follows one key through every copy and merge of its dict. It must be comparable.
type Watcher interface {
	// Read is called when the key is looked up or looped over.
	Read()
	// Dumped is called when the dict is written out whole, as YAML, JSON or a repr.
	Dumped(in *Dict)
}

// Watch adds watchers to key.
func (d *Dict) Watch(key any, watchers ...Watcher) {
	d.addProvenance(key, provenance{watchers: watchers})
}

// Unwatched is a view through which d is read without its watchers being told. It lasts until d changes.
func (d *Dict) Unwatched() *Dict {
	if d == nil || d.origins == nil {
		return d
	}
	view := *d
	view.origins = nil
	return &view
}

// ForDump is Unwatched for a serializer, and tells the watchers so.
func (d *Dict) ForDump() *Dict {
	view := d.Unwatched()
	if view != d {
		for _, known := range d.origins {
			for _, watcher := range known.watchers {
				watcher.Dumped(view)
			}
		}
	}
	return view
}

// noteRead tells the watchers of entry i that it was read, and returns i. An i of -1 is no entry.
func (d *Dict) noteRead(i int) int {
	if i >= 0 && d.origins != nil {
		d.tellWatchers(i)
	}
	return i
}

func (d *Dict) tellWatchers(i int) {
	for _, watcher := range d.provenanceOf(d.entries[i].key).watchers {
		watcher.Read()
	}
}
