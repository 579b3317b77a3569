package httpjson

import (
	"container/list"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"
)

const (
	// uploadBudget bounds the memory of all the request bodies that are still arriving.
	uploadBudget = 64 << 20
	// uploadOverhead is about what a connection costs before its body.
	uploadOverhead = 32 << 10
)

// errEvicted reports an upload that was cut off to make room for newer ones.
var errEvicted = errors.New("evicted")

// uploads is shared by all handlers, because they share the process's memory.
var uploads uploadSet

// An uploadSet keeps unfinished uploads within the budget. A signature can only be checked once the
// whole body is there, so anyone can start one. When the budget runs out, the oldest upload is
// cut off rather than the newest refused: a real event arrives in a moment, and a stalled one does not.
type uploadSet struct {
	mu sync.Mutex
	// byAge holds *upload, the oldest first.
	byAge list.List
	bytes int
}

type upload struct {
	response http.ResponseWriter
	bytes    int
	// place is nil once the upload has ended or was evicted.
	place *list.Element
}

// read reads a body to its end. It starts with a buffer of the given size, and doubles it up to limit.
func (s *uploadSet) read(w http.ResponseWriter, source io.Reader, size, limit int) (body []byte, err error) {
	u := &upload{response: w}
	s.mu.Lock()
	u.place = s.byAge.PushBack(u)
	s.mu.Unlock()
	for err == nil {
		if len(body) == cap(body) {
			if !s.resize(u, size+uploadOverhead) {
				break
			}
			body, size = append(make([]byte, 0, size), body...), min(2*size, limit)
		}
		var n int
		n, err = source.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if u.place == nil {
		return nil, errEvicted
	}
	if s.remove(u); !errors.Is(err, io.EOF) {
		return nil, err
	}
	return body, nil
}

// resize charges an upload for its memory, and reports whether it may go on.
func (s *uploadSet) resize(u *upload, bytes int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.place == nil {
		return false
	}
	s.bytes, u.bytes = s.bytes+bytes-u.bytes, bytes
	for s.bytes > uploadBudget {
		oldest := s.byAge.Front().Value.(*upload)
		s.remove(oldest)
		// This wakes its handler from the read. If it fails, the server's own read timeout does.
		_ = http.NewResponseController(oldest.response).SetReadDeadline(time.Now())
	}
	return u.place != nil
}

func (s *uploadSet) remove(u *upload) {
	s.byAge.Remove(u.place)
	s.bytes, u.place = s.bytes-u.bytes, nil
}
