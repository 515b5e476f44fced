package vnc

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"time"
)

// The security types, and VeNCrypt's one subtype.
const (
	securityNone     = 1
	securityPassword = 2
	securityVeNCrypt = 19
	x509Password     = 261
)

var (
	be             = binary.BigEndian
	versionPattern = regexp.MustCompile(`^RFB 003\.\d{3}\n$`)
)

// handshake takes a viewer up to ServerInit. After its first error it reads and
// writes nothing more.
type handshake struct {
	conn   net.Conn
	server *Server
	door   Door
	err    error

	minor             int // of the version: 3, 7 or 8
	admitted, control bool
}

func (h *handshake) run(ctx context.Context, end context.CancelCauseFunc) error {
	security := byte(securityNone)
	if h.door.Lock != nil {
		security = securityPassword
		defer h.door.Lock.approach(end)()
	}
	if h.door.TLS != nil {
		security = securityVeNCrypt
	}
	h.allow(stepTimeout)
	h.agreeOnVersion()
	h.agreeOnSecurity(security)
	if security == securityVeNCrypt {
		h.startTLS(ctx)
	}
	if h.control = h.door.Control; h.door.Lock != nil {
		h.askPassword(ctx)
	}
	h.admit(security != securityNone || h.minor == 8)
	h.read(1) // whether to share the screen, which is not the viewer's to decide
	return errors.Join(h.err, h.conn.SetDeadline(time.Time{}))
}

func (h *handshake) allow(d time.Duration) {
	if h.err == nil {
		h.err = h.conn.SetDeadline(time.Now().Add(d))
	}
}

func (h *handshake) read(n int) []byte {
	data := make([]byte, n)
	if h.err == nil {
		_, h.err = io.ReadFull(h.conn, data)
	}
	return data
}

func (h *handshake) write(data ...byte) {
	if h.err == nil {
		_, h.err = h.conn.Write(data)
	}
}

// fail ends the handshake with some last bytes.
func (h *handshake) fail(reason string, last ...byte) {
	if h.err == nil && len(last) > 0 {
		h.write(last...)
	}
	if h.err == nil {
		h.err = errors.New(reason)
	}
}

func appendString(out []byte, s string) []byte {
	return append(be.AppendUint32(out, uint32(len(s))), s...)
}

// refuse sends a SecurityResult of failure. Only 3.8 has room for the reason.
func (h *handshake) refuse(reason string) {
	result := be.AppendUint32(nil, 1)
	if h.minor == 8 {
		result = appendString(result, reason)
	}
	h.fail(reason, result...)
}

func (h *handshake) agreeOnVersion() {
	h.write([]byte("RFB 003.008\n")...)
	switch version := string(h.read(12)); {
	case version == "RFB 003.008\n":
		h.minor = 8
	case version == "RFB 003.007\n":
		h.minor = 7
	case versionPattern.MatchString(version):
		h.minor = 3 // as the protocol says of any other, such as the 3.889 of macOS
	default:
		h.fail("the viewer does not speak RFB 3")
	}
}

func (h *handshake) agreeOnSecurity(security byte) {
	switch {
	case h.minor == 3 && security == securityVeNCrypt:
		const reason = "this port needs TLS; use a viewer that has VeNCrypt, such as TigerVNC's"
		h.fail(reason, appendString(be.AppendUint32(nil, 0), reason)...)
	case h.minor == 3:
		h.write(0, 0, 0, security)
	default:
		h.write(1, security)
		if chosen := h.read(1)[0]; chosen != security {
			h.refuse(fmt.Sprintf("security type %d was not offered", chosen))
		}
	}
}

func (h *handshake) startTLS(ctx context.Context) {
	h.write(0, 2)
	if string(h.read(2)) != "\x00\x02" {
		h.fail("the viewer lacks VeNCrypt 0.2", 1)
	}
	h.write(be.AppendUint32([]byte{0, 1}, x509Password)...)
	if be.Uint32(h.read(4)) != x509Password || h.door.Lock == nil {
		h.fail("the viewer lacks X509Vnc", 0)
	}
	h.write(1)
	// Some viewers ask about the certificate in the middle of TLS's handshake.
	if h.allow(personTimeout); h.err == nil {
		secure := tls.Server(h.conn, h.door.TLS)
		h.conn, h.err = secure, secure.HandshakeContext(ctx)
	}
}

func (h *handshake) askPassword(ctx context.Context) {
	h.allow(personTimeout)
	challenge := random(16)
	h.write(challenge...)
	response := h.read(len(challenge))
	if h.err != nil {
		return
	}
	right, control := h.door.Lock.check(ctx, challenge, response)
	h.allow(stepTimeout)
	if h.control = control; !right {
		h.refuse("wrong password")
	}
}

// admit takes one of the server's places. Before 3.8 a viewer that was asked
// for no password is told no result.
func (h *handshake) admit(tell bool) {
	h.admitted = h.err == nil && h.server.admit(h.control)
	full := fmt.Sprintf("this screen has its %d viewers; close one", maxViewers)
	switch {
	case h.admitted && tell:
		h.write(0, 0, 0, 0)
	case tell:
		h.refuse(full)
	case !h.admitted:
		h.fail(full)
	}
}
