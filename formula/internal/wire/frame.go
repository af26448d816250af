package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"formula/jinja/value"
)

// MaxMessage is the most bytes in one message.
const MaxMessage = 64 << 20

// The kinds of message.
const (
	request = iota
	response
	notification
)

// message is [0, id, method, params], [1, id, error, result] or [2, method, params].
type message struct {
	kind, id int
	method   string
	fault    *Error
	body     any
}

func (m message) frame(exact bool) ([]byte, error) {
	var fields *value.List
	switch {
	case m.kind == request:
		fields = value.NewList(m.kind, m.id, m.method, m.body)
	case m.kind == notification:
		fields = value.NewList(m.kind, m.method, m.body)
	case m.fault != nil:
		fields = value.NewList(m.kind, m.id, value.NewDict("code", m.fault.Code, "message", m.fault.Message), nil)
	default:
		fields = value.NewList(m.kind, m.id, nil, m.body)
	}
	data, err := Encode(fields, exact)
	if err == nil && len(data) > MaxMessage {
		err = fmt.Errorf("a message of %d MB is over the limit of %d MB", len(data)>>20, MaxMessage>>20)
	}
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...), err
}

// readMessage returns io.EOF only between messages.
func readMessage(in *bufio.Reader) (message, error) {
	var header [4]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return message{}, err
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > MaxMessage {
		return message{}, oversized(header[:], in)
	}
	var data bytes.Buffer // grows with what arrives, not with what is claimed
	if _, err := io.CopyN(&data, in, size); err != nil {
		return message{}, errors.New("the connection ended inside a message")
	}
	decoded, err := Decode(data.Bytes())
	if err != nil {
		return message{}, fmt.Errorf("malformed message: %s", err.Error()) // not wrapped: it may be io.EOF
	}
	fields, _ := value.AsItems(decoded)
	return parseMessage(fields)
}

// oversized quotes plain text that stands where a message should, since it is usually the other end's last words.
func oversized(header []byte, in *bufio.Reader) error {
	rest, _ := in.Peek(min(in.Buffered(), 200))
	line, _, _ := strings.Cut(strings.ToValidUTF8(string(header)+string(rest), "\x00"), "\n")
	if len(line) > len(header) && !strings.ContainsFunc(line, unicode.IsControl) {
		return fmt.Errorf("text came in place of a message: %s", line)
	}
	return fmt.Errorf("a message is over the limit of %d MB", MaxMessage>>20)
}

func parseMessage(fields []any) (m message, err error) {
	ok := false
	switch {
	case len(fields) == 3 && fields[0] == notification:
		m.kind, m.body = notification, fields[2]
		m.method, ok = fields[1].(string)
	case len(fields) == 4 && fields[0] == request:
		m.kind, m.body, m.method = request, fields[3], value.Str(fields[2])
		m.id, ok = fields[1].(int)
	case len(fields) == 4 && fields[0] == response:
		m.kind, m.body = response, fields[3]
		m.id, ok = fields[1].(int)
		if fault, _ := fields[2].(*value.Dict); fields[2] != nil {
			m.fault = &Error{Code: fault.Text("code"), Message: fault.Text("message")}
		}
	}
	if !ok {
		return m, errors.New("malformed message: it is no request, response or notification")
	}
	return m, nil
}
