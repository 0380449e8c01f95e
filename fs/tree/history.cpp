#include "fs/collect/recorded_past.hpp"
#include "fs/store/period.hpp"
#include "fs/tree/layout.hpp"
#include "fs/tree/paths.hpp"

namespace rdmafs::tree {
namespace {

// The path is history/WHEN, or a file below that.
Text text_of_period(Request& request, const Location& location) {
    const std::string below(path_below(history_directory_name, location.path).value_or(""));
    return past_text(request, location.path,
                     [below](const store::Records& records, WallTime now, const store::Sight& sight) {
                         const std::size_t slash = below.find('/');
                         store::Period period(records, below.substr(0, slash), now, sight);
                         return slash == std::string::npos ? "" : period.file(below.substr(slash + 1));
                     });
}

// A new server could not find these by their ids, so the kernel must always come by their names.
Children fleeting(Children entry) {
    return [entry = std::move(entry)](Request& request, const Location& directory, Listing& listing) {
        entry(request, directory, listing);
        if (!listing.nodes.empty()) {
            listing.nodes.back().lifetime = Lifetime::none;
        }
    };
}

Layout tables_of_period(text::Format format) {
    return list_of(store::Period::tables, [=](const char* name) {
        return fleeting(named(file_name_of(name, format), table(text_of_period)));
    });
}

Declaration period_directory() {
    Layout files = tables_of_period(text::Format::aligned);
    for (Children entry : {named("status", table(text_of_period)), named("reason", table(text_of_period)),
                           named("json", directory(tables_of_period(text::Format::json))),
                           hidden(store::Period::samples_file, table(text_of_period))}) {
        files.push_back(fleeting(std::move(entry)));
    }
    return directory(std::move(files));
}

Layout lists_of_history(text::Format format) {
    const auto list = [format](const char* name, const ComputePast& compute) {
        return named(file_name_of(name, format), table([compute](Request& request, const Location& location) {
                         return past_text(request, location.path, compute);
                     }));
    };
    return {list("boots", [format](const store::Records& records, WallTime,
                                   const store::Sight&) { return store::boots_table(records, format); }),
            list("jobs", [format](const store::Records& records, WallTime, const store::Sight& sight) {
                return store::jobs_table(records, format, sight);
            })};
}

}  // namespace

Children periods() {
    return [period = std::make_shared<const Declaration>(period_directory())](
               Request& request, const Location& here, Listing& listing) {
        if (const auto when = listing.looked_up()) {
            text_of_period(request, here.below(*when));
            listing.add(std::string(*when), *period, here, Lifetime::none);
        }
    };
}

Children history_directory() {
    Layout files = lists_of_history(text::Format::aligned);
    files.insert(files.end(), {named("json", directory(lists_of_history(text::Format::json))), periods()});
    return named(history_directory_name, directory(std::move(files)), [](Request& request, const Location&) {
        return request.context.recorder || request.context.host.has_made_up_day;
    });
}

}  // namespace rdmafs::tree
