#include "live/transfer/carrier.h"

void carrier_wait(struct pollfd *fds, size_t count, int64_t ns)
{
    if (ns > 0)
        ppoll(fds, count, &(struct timespec){ ns / NS_PER_SECOND, ns % NS_PER_SECOND }, NULL);
}
