// libpq, loaded at its first use. It brings twenty more libraries, and linking them would add a
// third to the start of every private daemon.

#pragma once

#include <dlfcn.h>
#include <libpq-fe.h>

namespace fettle::store {

struct Libpq {
  void* library = dlopen("libpq.so.5", RTLD_NOW);

#define FETTLE_LOAD(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(dlsym(library, #name))
  FETTLE_LOAD(PQclear);
  FETTLE_LOAD(PQconnectdbParams);
  FETTLE_LOAD(PQconninfoFree);
  FETTLE_LOAD(PQconninfoParse);
  FETTLE_LOAD(PQconsumeInput);
  FETTLE_LOAD(PQenterPipelineMode);
  FETTLE_LOAD(PQerrorMessage);
  FETTLE_LOAD(PQfinish);
  FETTLE_LOAD(PQflush);
  FETTLE_LOAD(PQfreemem);
  FETTLE_LOAD(PQftype);
  FETTLE_LOAD(PQgetlength);
  FETTLE_LOAD(PQgetResult);
  FETTLE_LOAD(PQgetvalue);
  FETTLE_LOAD(PQisBusy);
  FETTLE_LOAD(PQnfields);
  FETTLE_LOAD(PQnotifies);
  FETTLE_LOAD(PQntuples);
  FETTLE_LOAD(PQpipelineSync);
  FETTLE_LOAD(PQresultErrorField);
  FETTLE_LOAD(PQresultStatus);
  FETTLE_LOAD(PQsendPrepare);
  FETTLE_LOAD(PQsendQueryPrepared);
  FETTLE_LOAD(PQsetnonblocking);
  FETTLE_LOAD(PQsetNoticeProcessor);
  FETTLE_LOAD(PQsocket);
  FETTLE_LOAD(PQstatus);
  FETTLE_LOAD(PQtransactionStatus);
#undef FETTLE_LOAD
};

inline const Libpq& Pq() {
  static const Libpq libpq;
  return libpq;
}

}  // namespace fettle::store
