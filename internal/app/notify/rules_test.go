package notify

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
)

func TestANoticeIsRetriedForThreeDays(t *testing.T) {
	failure := reply{status: http.StatusInternalServerError, problem: "it answered 500"}
	var claim notices.Claim
	for o := judge(claim, failure); o.State == notices.Waiting; o = judge(claim, failure) {
		if o.Wait < 4*time.Second || o.Wait > time.Hour || claim.Attempts == 0 && o.Wait > 5*time.Second {
			t.Fatalf("the gap after attempt %d is %s", claim.Attempts+1, o.Wait)
		}
		claim.Attempts, claim.Age = claim.Attempts+1, claim.Age+o.Wait
	}
	if claim.Age < 72*time.Hour || claim.Age > 73*time.Hour {
		t.Errorf("it was given up after %s", claim.Age)
	}
	if o := judge(notices.Claim{Age: 100 * time.Hour}, failure); o.State != notices.Waiting {
		t.Errorf("one that waited behind another is %s at its first failure", o.State)
	}
	for header, want := range map[string]time.Duration{"120": 2 * time.Minute, "4000000000": 12 * time.Hour, "Fri, 01 Jan 2100 00:00:00 GMT": 12 * time.Hour} {
		failure.retryAfter = parseRetryAfter(header)
		if got := judge(notices.Claim{}, failure).Wait; got != want {
			t.Errorf("Retry-After: %s gives %s, want %s", header, got, want)
		}
	}
}

func TestSettings(t *testing.T) {
	const secret = "whsec_aGlkZGVuaGlkZGVuaGlkZGVuaGlkZGVu"
	for want, config := range map[string]Config{
		"entry 2 is not a URL":  {[]string{"https://app.test", "app.test/?hidden"}, []string{secret}},
		"entry 1 is not a URL":  {[]string{None, "https://app.test"}, []string{secret}},
		"within a URL as %2C":   {[]string{"https://app.test/%zz?hidden"}, []string{secret}},
		"needs --notify-secret": {[]string{"https://app.test"}, nil},
		"entry 2 is malformed":  {[]string{"https://app.test"}, []string{secret, "whsec_hidden!"}},
		"holds 23 bytes":        {[]string{"https://app.test"}, []string{"whsec_aGlkZGVuaGlkZGVuaGlkZGVuaGlkZGU="}},
		"entry 1 is malformed":  {[]string{"https://app.test"}, []string{""}},
	} {
		if _, err := New(config, nil, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%v: got %v, want %q", config, err, want)
		}
	}

	urls, err := parseURLs([]string{"HTTPS://me:word@App.test/a?hidden", "https://app.test/a?hidden", "http://app.test/b?1", "http://app.test/b?2"})
	want := []string{"http://app.test/b#6b86b273", "http://app.test/b#d4735e3a", "https://app.test/a"}
	if got := slices.Sorted(maps.Keys(urls)); err != nil || !slices.Equal(got, want) {
		t.Errorf("the names are %q: %v", got, err)
	}
}
