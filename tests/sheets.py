"""Workbooks for tests, written and read back."""

import datetime

from python_calamine import load_workbook
from xlsxwriter import Workbook


def save_workbook(path, rows=None, **sheets):
    options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}
    with Workbook(path, options) as workbook:
        for name, own_rows in (sheets or {"Sheet1": rows}).items():
            sheet = workbook.add_worksheet(name)
            for index, row in enumerate(own_rows):
                sheet.write_row(index, 0, row)
    return path


def read_workbook(path):
    """Each sheet's rows, by its name."""
    with load_workbook(path) as book:
        sheets = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
        return {sheet.name: sheet.to_python(skip_empty_area=False) for sheet in sheets}


PRODUCTS = [
    ["一月商品"],
    [],
    ["编号", "商品名称", "价格", "", "日期", "有货"],
    ["007", "小周在杭州和北京", 12.5, "", datetime.date(2024, 1, 2), True],
    [],
    ["008", "", 3, "x", "", False],
    ["009", "=沪", 6901234567892, "", "", ""],
    ["010", 2024, -1, "", "", ""],
]
