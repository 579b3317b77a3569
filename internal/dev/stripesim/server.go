package stripesim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

const maxRequestBytes = 1 << 20

// Server is an account's HTTP API, with its hosted Checkout and portal pages.
type Server struct {
	URL     string // Set by Listen.
	HomeURL string // Where a hosted page leads back to if its session names no page.

	account  *Account
	mux      *http.ServeMux
	listener *http.Server

	onlyBasil atomic.Bool
	settings  atomic.Pointer[Settings]

	mu     sync.Mutex
	calls  map[Route]int
	faults []*fault
	gates  []*Gate
	cutAt  *int
	keys   map[string]*keyUse
}

// NewServer returns a handler, which must be mounted at the root of its host.
func NewServer(account *Account) *Server {
	s := &Server{account: account, mux: http.NewServeMux(), calls: map[Route]int{}, keys: map[string]*keyUse{}}
	for route, op := range account.operations() {
		s.mux.HandleFunc(string(route), func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, route, op) })
	}
	s.mux.HandleFunc("GET "+checkoutPath+"{id}", s.showCheckout)
	s.mux.HandleFunc("POST "+checkoutPath+"{id}", s.submitCheckout)
	s.mux.HandleFunc("GET "+invoicePath+"{id}", s.showInvoice)
	s.mux.HandleFunc("POST "+invoicePath+"{id}", s.submitInvoice)
	s.mux.HandleFunc("GET "+portalPath+"{id}", s.showPortal)
	s.mux.HandleFunc("POST "+portalPath+"{id}", s.submitPortal)
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		failure(refuse("Unrecognized request URL (%s: %s).", r.Method, r.URL.Path).withStatus(http.StatusNotFound)).write(w)
	})
	return s
}

// Listen serves an account on a free port of 127.0.0.1. Close the server when done.
func Listen(account *Account) (*Server, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the simulated Stripe: %w", err)
	}
	s := NewServer(account)
	s.URL = "http://" + socket.Addr().String()
	s.listener = &http.Server{Handler: s, ReadTimeout: time.Minute}
	go s.listener.Serve(socket) //nolint:errcheck // It ends with Close, and any other failure shows in every call.
	return s, nil
}

// Close releases held requests and stops listening.
func (s *Server) Close() {
	s.Heal()
	if s.listener != nil {
		s.listener.Close()
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", s.account.Now().Format(http.TimeFormat))
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	if !s.applySettings(w, r) {
		s.mux.ServeHTTP(w, r)
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, route Route, op operation) {
	fault, cutAt := s.arrive(route)
	c, err := s.read(r)
	if err != nil {
		failure(err).write(w)
		return
	}
	c.view.cutAt = cutAt
	w.Header().Set("Stripe-Version", c.view.shape.APIVersion())
	if fault.turnAway != nil {
		failure(fault.turnAway).write(w)
		return
	}

	answer := s.once(r, c.form, func() reply {
		fault.beforeWork.pass()
		if fault.crashBeforeWork {
			return failure(errInternal)
		}
		answer := s.run(op, c)
		if fault.crashAfterWork {
			return failure(errInternal)
		}
		return answer
	})
	fault.beforeReply.pass()
	if fault.loseReply {
		answer.breakOff(w)
	}
	answer.write(w)
}

// read checks a request's key and gathers its parameters.
func (s *Server) read(r *http.Request) (*call, error) {
	key := s.account.APIKey()
	if user, _, _ := r.BasicAuth(); user != key && r.Header.Get("Authorization") != "Bearer "+key {
		return nil, refuse("Invalid API Key provided.").withStatus(http.StatusUnauthorized)
	}
	// Not ParseForm, which ignores the body of a DELETE.
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, refuse("The request's body could not be read: %v.", err)
	}
	form, err := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	if err != nil {
		return nil, refuse("The request's parameters could not be read: %v.", err)
	}
	c := &call{id: r.PathValue("id"), path: r.URL.Path, form: form}
	c.view = view{fullSize: true, live: s.account.live, account: s.account, expand: c.strings("expand"), baseURL: "http://" + r.Host}
	c.view.version = cmp.Or(when(!s.onlyBasil.Load(), r.Header.Get("Stripe-Version")), Basil.APIVersion())
	if c.view.version < basilVersion {
		c.view.shape = BeforeBasil
	}
	return c, nil
}

func (s *Server) run(op operation, c *call) reply {
	if err := errors.Join(c.checkNames(op.params), c.view.checkExpansions(op.returns)); err != nil {
		return failure(err)
	}
	s.account.mu.Lock()
	c.view.invoiceSite = s.account.format.InvoiceSite
	s.account.frozen = s.account.frozenFor(c)
	wire, err := op.run(c)
	s.account.frozen = time.Time{}
	s.account.mu.Unlock()
	if err != nil {
		return failure(err)
	}
	return reply{status: http.StatusOK, body: marshal(wire, false)}
}

type reply struct {
	status   int
	body     []byte
	invalid  bool // A parameter or the rate was refused before any work began.
	replayed bool
}

func failure(err error) reply {
	refusal := errInternal
	errors.As(err, &refusal)
	body := struct {
		Error *Error `json:"error"`
	}{refusal}
	return reply{status: refusal.Status, body: marshal(body, false), invalid: refusal.Param != "" || refusal.Status == http.StatusTooManyRequests}
}

func (r reply) writeHeader(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	if r.replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	w.WriteHeader(r.status)
}

func (r reply) write(w http.ResponseWriter) {
	r.writeHeader(w)
	_, _ = w.Write(r.body)
}

// breakOff cuts the connection after the header. Cut any sooner, Go's client would quietly send the request again.
func (r reply) breakOff(w http.ResponseWriter) {
	r.writeHeader(w)
	_ = http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}
