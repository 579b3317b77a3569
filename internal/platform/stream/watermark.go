package stream

import (
	"encoding/binary"
	"os"
	"sync"
)

// A watermark is the highest sequence number that the stream is known to have stored.
//
// NATS answers a damaged or missing file by going back to the last message that it can
// read, and then reuses the sequence numbers after it. If those messages were never applied,
// the database has no trace of them. So the process that acknowledged them keeps this mark.
type watermark struct {
	mu       sync.Mutex
	sequence uint64
	// file, if not nil, carries the mark over a restart. It is not synced: after a
	// power cut the mark may be too low, which hides a loss but never invents one.
	file *os.File
}

func (m *watermark) open(path string) (err error) {
	if m.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	var stored [8]byte
	if _, err := m.file.ReadAt(stored[:], 0); err == nil { // A new file is empty.
		m.sequence = binary.BigEndian.Uint64(stored[:])
	}
	return nil
}

func (m *watermark) load() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sequence
}

func (m *watermark) store(sequence uint64) {
	m.sequence = sequence
	if m.file != nil {
		_, _ = m.file.WriteAt(binary.BigEndian.AppendUint64(nil, sequence), 0) // A mark that is too low is safe.
	}
}

// observe compares the stream's end, as an answer from the server gives it, with
// the least that it can be, going by the mark from before the request was sent.
func (s *Stream) observe(end, least uint64) {
	m := &s.mark
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case end > m.sequence:
		m.store(end)
	case end < least && least <= m.sequence+1: // Otherwise another answer has already lowered the mark.
		if s.config.OnRollback != nil {
			s.config.OnRollback(s.created())
		}
		m.store(end)
	}
}
