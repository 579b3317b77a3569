package convergence

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Delivery is one call to Pawl: a webhook, or an operator's protection or grant.
type Delivery struct {
	User       string
	Event      stripesim.Event
	Protection *Protection
	Grant      *Grant
}

func (d Delivery) isWebhook() bool { return d.Protection == nil && d.Grant == nil }

// Deliveries returns the step's calls in their natural order.
func (s Step) Deliveries() []Delivery {
	if s.Protection != nil || s.Grant != nil {
		return []Delivery{{User: s.User, Protection: s.Protection, Grant: s.Grant}}
	}
	deliveries := make([]Delivery, len(s.Events))
	for i, event := range s.Events {
		deliveries[i] = Delivery{User: s.User, Event: event}
	}
	return deliveries
}

// Disorder returns the steps' calls duplicated, late and reversed. Each user meets one of four fates:
// their history arrives backwards, shuffled, with neighbours swapped, or in order but for stragglers.
func Disorder(steps []Step, seed uint64) []Delivery {
	random := rand.New(rand.NewPCG(seed, 2))
	// A fate moves a call from its place in the run, between 0 and 1.
	fates := []func(place float64) float64{
		func(place float64) float64 { return 1 - place },
		func(float64) float64 { return random.Float64() },
		func(place float64) float64 { return place + 0.1*random.Float64() },
		func(place float64) float64 { return place + pick(random, 0, 0, 0, 0, random.Float64()) },
	}
	type placed struct {
		place    float64
		delivery *Delivery
	}
	var calls []placed
	fateOf := map[string]int{}
	// Of two calls about one grant the later wins, so only the last is made, and only once.
	lastCall := map[string]*Grant{}
	for _, step := range steps {
		if step.Grant != nil {
			lastCall[step.Grant.Key] = step.Grant
		}
	}
	for i, step := range steps {
		if step.Grant != nil && step.Grant != lastCall[step.Grant.Key] {
			continue
		}
		if _, ok := fateOf[step.User]; !ok {
			fateOf[step.User] = random.IntN(len(fates))
		}
		deliveries := step.Deliveries()
		for j, delivery := range deliveries {
			place := fates[fateOf[step.User]]((float64(i) + float64(j)/float64(len(deliveries))) / float64(len(steps)))
			calls = append(calls, placed{place, &delivery})
			if random.Float64() < 0.1 && step.Grant == nil {
				calls = append(calls, placed{place + pick(random, 0, random.Float64()), new(repeat(delivery, random))})
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b placed) int { return cmp.Compare(a.place, b.place) })

	deliveries := make([]Delivery, len(calls))
	for i, call := range calls {
		deliveries[i] = *call.delivery
	}
	return deliveries
}

// repeat is mostly a plain retry. Now and then it is the same change under a second event id, in either shape.
func repeat(d Delivery, random *rand.Rand) Delivery {
	if d.isWebhook() && random.IntN(4) == 0 {
		d.Event.ID = "evt_" + strconv.FormatUint(random.Uint64(), 36)
		d.Event.Format.Shape = pick(random, stripesim.Basil, stripesim.BeforeBasil)
	}
	return d
}
