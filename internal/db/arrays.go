package db

import (
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
)

// encodeArraysQuickly takes over the arrays that carry a batch's text. pgx boxes each
// element and grows its buffer as it goes, which is half of all that a batch allocates.
func encodeArraysQuickly(types *pgtype.Map) {
	for _, oid := range []uint32{pgtype.TextArrayOID, pgtype.ByteaArrayOID, pgtype.JSONArrayOID} {
		standard, _ := types.TypeForOID(oid)
		types.RegisterType(&pgtype.Type{Name: standard.Name, OID: oid, Codec: arrayCodec{standard.Codec.(*pgtype.ArrayCodec)}})
	}
}

type arrayCodec struct{ *pgtype.ArrayCodec }

func (c arrayCodec) PlanEncode(types *pgtype.Map, oid uint32, format int16, value any) pgtype.EncodePlan {
	if format == pgtype.BinaryFormatCode {
		switch value.(type) {
		case []string:
			return arrayPlan[string]{c.ElementType.OID}
		case [][]byte:
			return arrayPlan[[]byte]{c.ElementType.OID}
		}
	}
	return c.ArrayCodec.PlanEncode(types, oid, format, value)
}

// An arrayPlan writes PostgreSQL's binary form of an array whose elements are sent as they are.
type arrayPlan[T string | []byte] struct{ elementOID uint32 }

func (p arrayPlan[T]) Encode(value any, out []byte) ([]byte, error) {
	const (
		dimensions = 1
		flags      = 0
		firstIndex = 1
		null       = ^uint32(0)
	)
	elements := value.([]T)
	header := [...]uint32{dimensions, flags, p.elementOID, uint32(len(elements)), firstIndex}
	size := 4 * (len(header) + len(elements))
	for _, element := range elements {
		size += len(element)
	}
	out = slices.Grow(out, size)
	for _, word := range header {
		out = binary.BigEndian.AppendUint32(out, word)
	}
	for _, element := range elements {
		length := uint32(len(element))
		if bytes, ok := any(element).([]byte); ok && bytes == nil {
			length = null
		}
		out = binary.BigEndian.AppendUint32(out, length)
		out = append(out, element...)
	}
	return out, nil
}
