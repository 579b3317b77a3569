package service_test

import (
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestEmbeddedSubjectsFollowTheStream(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	p.Deliver(
		pawltest.Event("evt_1", "customer.updated", 1, `{"id":"cus_a","object":"customer"}`),
		pawltest.Event("evt_2", "customer.updated", 2, `{"id":"cus_a","object":"customer"}`),
		pawltest.Event("evt_3", "customer.updated", 3, `{"id":"cus_b","object":"customer"}`),
	)
	p.Settle()
	pawltest.Eventually(t, "two subjects", func() bool { return p.EmbeddedSubjects() == 2 })
}
