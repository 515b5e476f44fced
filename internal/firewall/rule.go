package firewall

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// tableOwned is NFT_TABLE_F_OWNER, of Linux 5.13.
const tableOwned = 2

// load returns the connection that owns the new table.
func load() (*nftables.Conn, error) {
	// Daemons in containers may share a network and a PID.
	table := &nftables.Table{Family: nftables.TableFamilyINet, Name: fmt.Sprintf("usher_%d_%.6s", os.Getpid(), rand.Text())}
	conn, err := nftables.New(nftables.AsLasting(), nftables.WithSockOptions(func(socket *netlink.Conn) error {
		err := addOwned(socket, table)
		if err != nil {
			_ = socket.Close()
		}
		return err
	}))
	if err != nil {
		return nil, fmt.Errorf("make an nftables table: %w", err)
	}
	chain := conn.AddChain(&nftables.Chain{
		Table: table, Name: "output", Type: nftables.ChainTypeFilter, Hooknum: nftables.ChainHookOutput, Priority: nftables.ChainPriorityFilter,
	})
	const register = 1
	conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: []expr.Any{
		&expr.Meta{Key: expr.MetaKeySKUID, Register: register},
		// A range compares bytes, so the most significant has to come first.
		&expr.Byteorder{Op: expr.ByteorderHton, SourceRegister: register, DestRegister: register, Len: 4, Size: 4},
		&expr.Range{Op: expr.CmpOpEq, Register: register, FromData: bigEndian(FirstUID), ToData: bigEndian(LastUID)},
		&expr.Counter{},
		&expr.Verdict{Kind: expr.VerdictDrop},
	}})
	if err := conn.Flush(); err != nil {
		_ = conn.CloseLasting()
		return nil, fmt.Errorf("add an nftables rule: %w", err)
	}
	return conn, nil
}

// addOwned makes a table that belongs to the socket. AddTable of google/nftables 0.3.0 sends no flags.
func addOwned(socket *netlink.Conn, table *nftables.Table) error {
	attributes, err := netlink.MarshalAttributes([]netlink.Attribute{
		{Type: unix.NFTA_TABLE_NAME, Data: []byte(table.Name + "\x00")},
		{Type: unix.NFTA_TABLE_FLAGS, Data: bigEndian(tableOwned)},
	})
	if err != nil {
		return err
	}
	batch := []byte{unix.AF_UNSPEC, unix.NFNETLINK_V0, 0, unix.NFNL_SUBSYS_NFTABLES}
	if _, err := socket.SendMessages([]netlink.Message{
		{Header: netlink.Header{Type: unix.NFNL_MSG_BATCH_BEGIN, Flags: netlink.Request}, Data: batch},
		{
			Header: netlink.Header{Type: unix.NFNL_SUBSYS_NFTABLES<<8 | unix.NFT_MSG_NEWTABLE, Flags: netlink.Request | netlink.Acknowledge | netlink.Create | netlink.Excl},
			Data:   append([]byte{byte(table.Family), unix.NFNETLINK_V0, 0, 0}, attributes...),
		},
		{Header: netlink.Header{Type: unix.NFNL_MSG_BATCH_END, Flags: netlink.Request}, Data: batch},
	}); err != nil {
		return err
	}
	_, err = socket.Receive()
	return err
}

func bigEndian(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }
