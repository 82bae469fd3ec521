package fields

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Digest is a short name for the values of API types.
func Digest(values ...any) string {
	encoded, _ := json.Marshal(values)
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}
