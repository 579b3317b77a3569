package main

import (
	"errors"
	"strconv"
	"strings"
	"time"
)

// A duration is a flag such as 36h or 90d.
type duration time.Duration

const day = 24 * time.Hour

func (d *duration) UnmarshalText(text []byte) error {
	const longest = 100 * 365 * day
	parsed, err := time.ParseDuration(string(text))
	if count, inDays := strings.CutSuffix(string(text), "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(count, 10, 16)
		parsed = time.Duration(days) * day
	}
	if err != nil || parsed < 0 || parsed > longest {
		return errors.New("must be a length of time such as 30m, 36h or 90d, and at most 100 years")
	}
	*d = duration(parsed)
	return nil
}

// A byteSize is a flag such as 512MiB or 4GB. Like NATS, it counts in powers of 1024.
type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	digits := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(string(text)), "B"), "I")
	shift := 0
	for i, unit := range []string{"K", "M", "G", "T"} {
		if count, ok := strings.CutSuffix(digits, unit); ok && shift == 0 {
			digits, shift = count, 10*(i+1)
		}
	}
	count, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 62-shift)
	if err != nil {
		return errors.New("must be a size such as 512MiB or 4GiB")
	}
	*s = byteSize(count << shift)
	return nil
}

// A list is a flag whose values are comma-separated or repeated. Unlike a plain slice it keeps an empty entry, so
// that "$NEW,$OLD" with one variable unset is noticed.
type list []string

func (l *list) UnmarshalText(text []byte) error { //nolint:unparam // The interface has the error.
	if len(text) == 0 {
		return nil
	}
	for entry := range strings.SplitSeq(string(text), ",") {
		*l = append(*l, strings.TrimSpace(entry))
	}
	return nil
}
