#include "base/intervals.h"

#include <math.h>

/* From here on the expansion is good to ten digits, and the exact sum gets long. */
#define MANY_DEGREES 200

/* Welford's update, which loses no digits when the values are close together. */
void moments_add(struct moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / (double)++moments->count;
    moments->squares += distance * (value - moments->mean);
}

/* The share of the distribution within sqrt(degrees) * tan(angle) of zero: a finite sum. */
static double central_share(uint64_t degrees, double angle)
{
    bool odd = degrees % 2;
    double cosine = cos(angle), term = odd ? cosine : 1, sum = 0;
    for (uint64_t power = odd; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

/* Fisher's expansion about the normal quantile, in powers of 1 / degrees. */
static double expanded_t95(double degrees)
{
    const double z = 1.959963984540054, s = z * z;
    double first = (s + 1) / 4, second = ((5 * s + 16) * s + 3) / 96;
    double third = (((3 * s + 19) * s + 17) * s - 15) / 384;
    double fourth = ((((79 * s + 776) * s + 1482) * s - 1920) * s - 945) / 92160;
    return z * (1 + (first + (second + (third + fourth / degrees) / degrees) / degrees) / degrees);
}

double student_t95(uint64_t degrees)
{
    if (degrees >= MANY_DEGREES)
        return expanded_t95((double)degrees);
    double low = 0, high = M_PI_2;
    while (high - low > 1e-13) {
        double middle = (low + high) / 2;
        if (central_share(degrees, middle) < 0.95)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

struct interval interval_of(const struct moments *moments)
{
    double count = (double)moments->count, mean = moments->count ? moments->mean : NAN;
    if (moments->count < 2)
        return (struct interval){ mean, NAN, NAN };
    double margin = student_t95(moments->count - 1) * sqrt(moments->squares / (count - 1) / count);
    return (struct interval){ mean, mean - margin, mean + margin };
}
