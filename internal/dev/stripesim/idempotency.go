package stripesim

import (
	"net/http"
	"net/url"
	"time"
)

const (
	keyLife      = day
	maxKeyLength = 255
)

// keyUse is the first request that came with an idempotency key.
type keyUse struct {
	request string
	at      time.Time
	reply   *reply // Nil while in flight.
}

// once does work, unless the request's idempotency key has been seen. The first result is replayed, a 500 too.
func (s *Server) once(r *http.Request, form url.Values, work func() reply) reply {
	key := r.Header.Get("Idempotency-Key")
	if key == "" || r.Method != http.MethodPost {
		return work()
	}
	if len(key) > maxKeyLength {
		return failure(refuse("An idempotency key may have at most %d characters.", maxKeyLength))
	}
	use := &keyUse{request: r.URL.Path + "?" + form.Encode(), at: s.account.Now()}
	if answer, seen := s.claim(key, use); seen {
		return answer
	}

	answer := work()
	s.mu.Lock()
	defer s.mu.Unlock()
	use.reply = &answer
	if answer.invalid {
		delete(s.keys, key)
	}
	return answer
}

func (s *Server) claim(key string, use *keyUse) (answer reply, seen bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.keys[key]
	switch {
	case first == nil || use.at.Sub(first.at) > keyLife:
		s.keys[key] = use
		return reply{}, false
	case first.request != use.request:
		return failure(refuse("Keys for idempotent requests can only be used with the same parameters they were first used with.").
			withType("idempotency_error")), true
	case first.reply == nil:
		return failure(refuse("There is currently another in-progress request using this idempotency key.").
			withType("idempotency_error").withCode("idempotency_key_in_use").withStatus(http.StatusConflict)), true
	}
	answer = *first.reply
	answer.replayed = true
	return answer, true
}
