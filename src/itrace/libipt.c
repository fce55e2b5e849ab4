#include "itrace/libipt.h"

#ifdef HAVE_LIBIPT
struct libipt libipt;

#define FUNCTION(function) { #function, &libipt.function },

bool libipt_load(struct error *error)
{
	static const struct library_function functions[] = { LIBIPT_FUNCTIONS(FUNCTION){ 0 } };
	static struct shared_library library = { "libipt.so.2", "libipt2", functions,
						 .lock = PTHREAD_MUTEX_INITIALIZER };

	return shared_library_load(&library, error);
}

/* After a boundary, the bits that an address leaves out are 0. */
static uint64_t address_in(const struct pt_packet_ip *packet)
{
	const uint64_t sign = UINT64_C(1) << 47;

	if (packet->ipc == pt_ipc_sext_48)
		return (packet->ip ^ sign) - sign;
	return packet->ipc == pt_ipc_suppressed ? 0 : packet->ip;
}

void libipt_read_header(const struct buffer *bytes, uint64_t *tsc, uint64_t *ip)
{
	const struct pt_config config = { .size = sizeof config,
					  .begin = bytes->items,
					  .end = bytes->items + bytes->count };
	struct pt_packet_decoder *decoder = allocated(libipt.pt_pkt_alloc_decoder(&config));
	struct pt_packet packet;

	*tsc = *ip = 0;
	libipt.pt_pkt_sync_set(decoder, 0);
	while (libipt.pt_pkt_next(decoder, &packet, sizeof packet) >= 0 &&
	       packet.type != ppt_psbend && packet.type != ppt_ovf) {
		if (packet.type == ppt_tsc)
			*tsc = packet.payload.tsc.tsc;
		else if (packet.type == ppt_fup)
			*ip = address_in(&packet.payload.ip);
	}
	libipt.pt_pkt_free_decoder(decoder);
}
#else
bool libipt_load(struct error *error)
{
	return fail(error, "this plumb was built without libipt");
}

void libipt_read_header(const struct buffer *bytes, uint64_t *tsc, uint64_t *ip)
{
	(void)bytes;
	*tsc = *ip = 0;
}
#endif
