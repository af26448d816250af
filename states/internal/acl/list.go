// Package acl manages POSIX access control lists. It reads and writes the extended attributes that hold them,
// so that it starts no program, and undo can put them back.
package acl

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io/fs"
	"slices"
)

// The kernel's format, from linux/posix_acl_xattr.h: a version, and then entries, in little-endian order.
const (
	accessAttribute  = "system.posix_acl_access"
	defaultAttribute = "system.posix_acl_default"
	formatVersion    = 2
	noID             = 1<<32 - 1
)

// tag says whom an entry is for. A list is sorted by it.
type tag uint16

const (
	owner tag = 1 << iota
	namedUser
	owningGroup
	namedGroup
	mask
	other
)

const (
	execute uint16 = 1 << iota
	write
	read
)

type entry struct {
	Tag    tag
	Rights uint16
	ID     uint32
}

// isMasked says whether the mask limits the entry's rights.
func (e entry) isMasked() bool { return e.Tag&(namedUser|owningGroup|namedGroup) != 0 }

// list is an access or a default list. Its methods return a changed copy.
type list []entry

func decode(data []byte) (list, error) {
	const headerSize, entrySize = 4, 8
	if data == nil {
		return nil, nil
	}
	if len(data)%entrySize != headerSize || binary.LittleEndian.Uint32(data) != formatVersion {
		return nil, fmt.Errorf("its access control list is not in version %d of the kernel's format", formatVersion)
	}
	entries := make([]entry, len(data)/entrySize)
	_, err := binary.Decode(data[headerSize:], binary.LittleEndian, entries)
	return entries, err
}

// encode gives nil for an empty list, which removes the attribute.
func (l list) encode() []byte {
	if len(l) == 0 {
		return nil
	}
	data := binary.LittleEndian.AppendUint32(nil, formatVersion)
	data, _ = binary.Append(data, binary.LittleEndian, []entry(l)) // fails only for a type of no fixed size
	return data
}

// fromMode returns the list of a file that has only its mode.
func fromMode(mode fs.FileMode) list {
	bits := uint16(mode.Perm())
	return list{{owner, bits >> 6, noID}, {owningGroup, bits >> 3 & 7, noID}, {other, bits & 7, noID}}
}

func (l list) find(t tag, id uint32) (entry, bool) {
	at := slices.IndexFunc(l, func(e entry) bool { return e.Tag == t && e.ID == id })
	if at < 0 {
		return entry{}, false
	}
	return l[at], true
}

// effective returns the rights that an entry gives in fact.
func (l list) effective(e entry) uint16 {
	if limit, found := l.find(mask, noID); found && e.isMasked() {
		return e.Rights & limit.Rights
	}
	return e.Rights
}

func (l list) without(t tag, id uint32) list {
	return slices.DeleteFunc(slices.Clone(l), func(e entry) bool { return e.Tag == t && e.ID == id })
}

func (l list) with(e entry) list {
	l = append(l.without(e.Tag, e.ID), e)
	slices.SortFunc(l, func(a, b entry) int { return cmp.Or(cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.ID, b.ID)) })
	return l
}

// remasked has a mask that limits no entry, as after setfacl. A list of the three base entries needs none.
func (l list) remasked() list {
	var rights uint16
	needed := false
	for _, e := range l {
		needed = needed || e.Tag&(namedUser|namedGroup|mask) != 0
		if e.isMasked() {
			rights |= e.Rights
		}
	}
	if !needed {
		return l
	}
	return l.with(entry{mask, rights, noID})
}

// base returns the entries of the owner, the owning group and others.
func (l list) base() list {
	return slices.DeleteFunc(slices.Clone(l), func(e entry) bool { return e.Tag&(owner|owningGroup|other) == 0 })
}

// wiped is base, with the owning group gaining nothing from the loss of the mask.
func (l list) wiped() list {
	base := l.base()
	for i, e := range base {
		base[i].Rights = l.effective(e)
	}
	return base
}
