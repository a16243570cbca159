#include <stdio.h>

int main(void)
{
    puts("closwork " CLOSWORK_VERSION);
    return 0;
}
