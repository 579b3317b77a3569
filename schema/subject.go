// Package schema holds Pawl's contracts: the NATS subjects and headers, Stripe
// payloads of every API version read into narrow structs, and task events. It
// does no I/O.
package schema

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// A Stream is one of Pawl's JetStream streams, named by its subject token.
type Stream string

// The streams. They are separate so that a flood of one does not stall the other.
const (
	StreamStripe Stream = "stripe"
	StreamTasks  Stream = "tasks"
)

// Message headers.
const (
	// HeaderReceipt carries a token. The message's Receipt is published on
	// ReceiptSubject(token) once its effect has committed.
	HeaderReceipt = "Pawl-Receipt"
	// HeaderEncoding is EncodingS2 when the body is an S2 block.
	HeaderEncoding = "Pawl-Encoding"
	EncodingS2     = "s2"
)

// MaxKeyBytes bounds a key, and with it every id that Pawl stores. NATS closes a
// connection for good when a subject is too long.
const MaxKeyBytes = 255

var errKeyLength = errors.New("a key must be 1 to 255 bytes long")

// Name returns the stream's name in JetStream, such as PAWL_STRIPE.
func (s Stream) Name() string { return "PAWL_" + strings.ToUpper(string(s)) }

// Subject returns where to publish a message that is ordered by key.
func (s Stream) Subject(key string) (string, error) {
	token, err := escapeKey(key)
	return "pawl." + string(s) + "." + token, err
}

// ReceiptSubject returns where the receipt for token is published.
func ReceiptSubject(token string) (string, error) {
	token, err := escapeKey(token)
	return "pawl.receipts." + token, err
}

// SubjectKey returns the key of a published or stored subject. A token that is
// not valid %XX escaping is returned as it stands.
func SubjectKey(subject string) string {
	token := subject[strings.LastIndexByte(subject, '.')+1:]
	if key, err := url.PathUnescape(token); err == nil {
		return key
	}
	return token
}

// escapeKey writes each byte outside A-Z a-z 0-9 _ - as %XX, so that a key is
// always one token and never a wildcard.
func escapeKey(key string) (string, error) {
	if key == "" || len(key) > MaxKeyBytes {
		return "", errKeyLength
	}
	token := make([]byte, 0, len(key))
	for _, b := range []byte(key) {
		switch {
		case 'A' <= b && b <= 'Z', 'a' <= b && b <= 'z', '0' <= b && b <= '9', b == '_', b == '-':
			token = append(token, b)
		default:
			token = fmt.Appendf(token, "%%%02X", b)
		}
	}
	return string(token), nil
}
