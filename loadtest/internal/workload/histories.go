package workload

import (
	"math/rand/v2"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/convergence"
	"github.com/pawl/pawl/loadtest/internal/drive"
)

// Histories are the subscription events of simulated users' lives, shuffled. Many share their second.
type Histories struct {
	Users  int
	Events []stripesim.Event
	// Truth is each subscription as the simulated Stripe has it in the end.
	Truth map[string]State
}

// NewHistories simulates so many users.
func NewHistories(seed uint64, users int) *Histories {
	const stepsPerUser = 10
	// The histories run for some years, and must end before 2038.
	simulation := convergence.NewWorkload(convergence.Config{Seed: seed, Users: users, PlansOnly: true, Start: epoch.AddDate(-5, 0, 0)})
	h := &Histories{Truth: map[string]State{}}
	seen := map[string]bool{}
	for range users * stepsPerUser {
		step := simulation.Next()
		for _, event := range step.Events {
			if s, ok := event.Object.(stripesim.Subscription); ok {
				// Every handler can then find the user, and read the shape.
				s.Metadata = stripesim.Metadata{"user_id": step.User}
				event.Object, event.Format = s, stripesim.Format{Shape: stripesim.BeforeBasil, FullSize: true}
				h.Events, seen[step.User] = append(h.Events, event), true
				now := simulation.Stripe.Subscription(s.ID)
				h.Truth[s.ID] = State{step.User, string(now.Status), now.Items[0].Price.ID, now.PeriodEnd.Unix()}
			}
		}
	}
	h.Users = len(seen)
	rand.New(rand.NewPCG(seed, 3)).Shuffle(len(h.Events), func(i, j int) { h.Events[i], h.Events[j] = h.Events[j], h.Events[i] })
	return h
}

// Request returns the request that delivers event n.
func (h *Histories) Request(n int, _ []byte) drive.Request { return Signed(h.Events[n].Payload()) }
