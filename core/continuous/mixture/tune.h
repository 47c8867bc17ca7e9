#pragma once
#include <cstdlib>
#include <cstdio>
#define T(name, d) ([] { static const double v = std::getenv(name) ? std::atof(std::getenv(name)) : (d); return v; }())
