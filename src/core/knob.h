#pragma once
// TEMPORARY tuning
#include <cstring>
#include <mutex>
namespace gpublas {
struct Knob { const char* name; double value; bool set; };
inline Knob knobs[64]; inline int knob_count; inline std::mutex knob_lock;
inline Knob& knob(const char* name) { std::lock_guard<std::mutex> g(knob_lock); for (int i=0;i<knob_count;i++) if(!strcmp(knobs[i].name,name)) return knobs[i]; knobs[knob_count]={strdup(name),0,false}; return knobs[knob_count++]; }
}
#define KNOB(n, d) ([](double v) { static ::gpublas::Knob& k = ::gpublas::knob(#n); return k.set ? k.value : v; }(d))
